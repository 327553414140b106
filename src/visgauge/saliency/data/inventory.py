"""What a search of users' folders finds: datasets, their methods, and the file behind each image."""

import os
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from visgauge.errors import InputError, counted, printable, some_of
from visgauge.saliency.data.discovery.names import key


@dataclass
class FoundMethod:
    """A method's maps for one dataset. `maps` gives each image's file, as a path within `folder`."""

    name: str
    folder: Path
    maps: dict[str, str]
    pattern: str = ""


@dataclass
class FoundDataset:
    """A dataset's files, by image. An image in a group is named "<group>/<image>", so no two share a name.

    Attributes:
        name: What tables call the dataset.
        folder: The folder that holds all its masks, at any depth.
        masks: Each image's mask, as a path within `folder`.
        images: The images to score, in order. Every method has a map for each.
        groups: Each image's group. It is empty if the dataset has no groups.
        photos: The whole path of each image's photo. It is empty if no photos were found.
        outside_headline: Those of `images` that only a subset counts, such as COD10K's images with no object.
        methods: The methods that have maps for it.
        short_names: Each image's name without what only the masks have, such as `_gt`. It is empty if that is nothing.
        spellings: The keys of the other names that the dataset goes by.
    """

    name: str
    folder: Path
    masks: dict[str, str]
    images: list[str]
    groups: dict[str, str] = field(default_factory=dict)
    photos: dict[str, str] = field(default_factory=dict)
    outside_headline: list[str] = field(default_factory=list)
    methods: list[FoundMethod] = field(default_factory=list)
    short_names: dict[str, str] = field(default_factory=dict)
    spellings: set[str] = field(default_factory=set)

    def is_named(self, name: str) -> bool:
        """Whether this is its name, an alias, or its archive's name, in any letter case and punctuation."""
        return key(name) in self.spellings or key(name) == key(self.name)

    def mask_paths(self) -> list[str]:
        return [os.path.join(self.folder, self.masks[image]) for image in self.images]

    def photo_paths(self) -> list[str]:
        return [self.photos[image] for image in self.images]


@dataclass
class Found:
    """All that a search found. Printed, it is the dry run.

    Attributes:
        datasets: The datasets to score.
        notes: What was left out and could be data, in words.
        faults: What forbids scoring, such as missing maps.
        patterns: The patterns of the "Masks", "Maps" and "Photos", quoted for a shell.
        left_over: Every picture and folder under the arguments that is not used.
    """

    datasets: list[FoundDataset]
    notes: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)
    patterns: dict[str, list[str]] = field(default_factory=dict)
    left_over: list[str] = field(default_factory=list)

    def check(self) -> None:
        """Raise `InputError` if there are faults."""
        if self.faults:
            # Of advice that follows each dataset's faults, the last is enough.
            raise InputError("\n".join(reversed(dict.fromkeys(reversed(self.faults)))))

    def __str__(self) -> str:
        lines = [f"{kind + ':':8}{pattern}" for kind, patterns in self.patterns.items() for pattern in patterns]
        for dataset in self.datasets:
            lines += ["", f"{dataset.name}: {_counts(dataset)}"]
            width = max((len(method.name) for method in dataset.methods), default=0)
            for method in dataset.methods:
                maps = sum(image in method.maps for image in dataset.images)
                lines.append(f"  {method.name:{width}}  {maps:,} of {len(dataset.images):,} maps, in {method.folder}")
        lines += ["", "Left over:" if self.left_over else "Nothing is left over."]
        by_folder = defaultdict(list)
        for path in self.left_over:
            folder, file = os.path.split(path)
            by_folder[folder].append(file)
        for folder, files in by_folder.items():
            lines.append(f"  {os.path.join(folder, some_of(files))}")
        if self.notes:
            lines += ["", *(f"Note: {note}" for note in self.notes)]
        return "\n".join(map(printable, lines))


def _counts(dataset: FoundDataset) -> str:
    counts = [counted(len(dataset.masks), "mask")]
    if dataset.groups:
        counts[0] += f" in {counted(len(set(dataset.groups.values())), 'group')}"
    if dataset.photos:
        counts.append(counted(len(dataset.photos), "photo"))
    counts.append(f"{counted(len(dataset.images), 'image')} to score")
    if dataset.outside_headline:
        counts.append(f"{len(dataset.outside_headline):,} of them outside the headline")
    return ", ".join(counts)


@dataclass
class PhotoSet:
    """One dataset's photos, by image. `name` is None if the only argument was itself that dataset."""

    name: str | None
    folder: Path
    photos: dict[str, Path]
    pattern: str = ""
