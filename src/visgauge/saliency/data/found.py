"""What a search of users' folders finds: datasets, their methods, and the file behind each image."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from visgauge.errors import InputError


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
    """

    name: str
    folder: Path
    masks: dict[str, str]
    images: list[str]
    groups: dict[str, str] = field(default_factory=dict)
    photos: dict[str, str] = field(default_factory=dict)
    outside_headline: list[str] = field(default_factory=list)
    methods: list[FoundMethod] = field(default_factory=list)

    def mask_paths(self) -> list[str]:
        return [os.path.join(self.folder, self.masks[image]) for image in self.images]

    def photo_paths(self) -> list[str]:
        return [self.photos[image] for image in self.images]


@dataclass
class Found:
    """The datasets; notes on what was left out; and the faults that forbid scoring. Printed, it is the dry run."""

    datasets: list[FoundDataset]
    notes: list[str] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)

    def check(self) -> None:
        if self.faults:
            raise InputError("\n".join(self.faults))

    def __str__(self) -> str:
        return "\n".join([*(f"{each.name}: {len(each.images):,} images" for each in self.datasets), *self.notes])


@dataclass
class PhotoSet:
    """One dataset's photos, by image. `name` is None if no other dataset was found with it."""

    name: str | None
    folder: Path
    photos: dict[str, Path]
