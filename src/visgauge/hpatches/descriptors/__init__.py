"""Descriptors by name: the built-in ones, kornia's learned ones, and users' own."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

from visgauge._files.paths import PathLike
from visgauge._runtime.networks import is_module, weights_digest
from visgauge._runtime.plugins import check_names, is_plugin, named_methods, plugin
from visgauge.errors import InputError, blaming, choose
from visgauge.hpatches.descriptors import binary, intensities, networks, sift
from visgauge.hpatches.descriptors.contract import BATCH_SIZE, Descriptor

__all__ = ["DESCRIPTORS", "Descriptor", "load_descriptor", "load_descriptors"]

# A PyTorch module is a callable too, from tensors to tensors.
GivenDescriptor: TypeAlias = str | Descriptor | Callable[[Any], Any]
GivenDescriptors: TypeAlias = GivenDescriptor | Iterable[GivenDescriptor] | Mapping[str, GivenDescriptor]

_HANDCRAFTED = {
    "mstd": (intensities.mean_and_deviation, "l2"),
    "resz": (intensities.thumbnail, "l2"),
    "sift": (sift.sift, "l2"),
    "rootsift": (sift.root_sift, "l2"),
    "opencv-sift": (sift.opencv_sift, "l2"),
    "brief": (binary.brief, "hamming"),
    "orb": (binary.orb, "hamming"),
    "binboost": (binary.binboost, "hamming"),
    "beblid": (binary.beblid, "hamming"),
    "teblid": (binary.teblid, "hamming"),
}
# Decoding holds the GIL, so a worker that came back for it after each small batch would mostly wait.
_WHOLE_STACK = 2048
DESCRIPTORS = (*_HANDCRAFTED, *networks.LEARNED)


def load_descriptor(
    descriptor: GivenDescriptor,
    *,
    weights: PathLike | None = None,
    device: str | None = None,
    batch_size: int = BATCH_SIZE,
) -> Descriptor:
    """Make a descriptor ready to run. A network that is loaded once can then be passed to many calls.

    Args:
        descriptor: A built-in's name, "module:function", a function or a PyTorch module.
        weights: A file for one of the learned built-ins.
        device: Where a network runs. The built-in ones take a GPU if there is one, and yours stays where it is.
        batch_size: The most patches in one call of a network or of your function.

    Examples:
        >>> load_descriptor("orb").distance
        'hamming'
    """
    if weights is not None and not _is_learned(descriptor):
        raise InputError(f"A file of weights is for one of {', '.join(networks.LEARNED)}. Load your own in its module.")
    if batch_size < 1:
        raise InputError(f"The batch size must be at least 1, not {batch_size}.")
    if isinstance(descriptor, Descriptor):
        return descriptor
    code: list[str] = []
    if not is_plugin(descriptor):
        name = str(descriptor).lower()
        choose("descriptor", name, dict.fromkeys(DESCRIPTORS))
        if name in _HANDCRAFTED:
            function, distance = _HANDCRAFTED[name]
            return Descriptor(
                name, function, distance, is_concurrent=True, is_packed=distance == "hamming", batch_size=_WHOLE_STACK
            )
        with blaming(name):
            function = networks.learned(name, None if weights is None else Path(weights))
    else:
        name, function, code = plugin(descriptor)
    if not is_module(function):
        return Descriptor(name, function, batch_size=batch_size, made_of=lambda: code)
    with blaming(name):
        on_patches = networks.on_patches(function, device)
    return Descriptor(name, on_patches, batch_size=batch_size, made_of=lambda: [*code, weights_digest(function)])


def load_descriptors(
    given: GivenDescriptors, weights: PathLike | None, device: str | None, batch_size: int
) -> list[Descriptor]:
    """Take one descriptor, a list, `{name: descriptor}`, or names with commas between them. "name=sift" renames."""
    named = named_methods(given)
    if not named:
        raise InputError(f"No descriptor was named. Choose from: {', '.join(DESCRIPTORS)}, or module:function.")
    if weights is not None and sum(_is_learned(each) for _, each in named) != 1:
        raise InputError(f"With a file of weights, name exactly one of {', '.join(networks.LEARNED)}.")
    loaded = []
    for name, each in named:
        descriptor = load_descriptor(
            each, weights=weights if _is_learned(each) else None, device=device, batch_size=batch_size
        )
        loaded.append(replace(descriptor, name=name or descriptor.name))
    check_names([each.name for each in loaded])
    return loaded


def _is_learned(descriptor: object) -> bool:
    return isinstance(descriptor, str) and descriptor.lower() in networks.LEARNED
