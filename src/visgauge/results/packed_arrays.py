"""Large arrays that stay in a result's archive until they are used, so that a report holds only a few at a time."""

from collections import UserDict
from pathlib import Path
from typing import Any, NamedTuple
from zipfile import ZipFile

from visgauge.arrays import Array, parsed_npy

_LARGE = 2**20


class Packed(NamedTuple):
    archive: ZipFile
    name: str

    def unpacked(self) -> Array:
        return parsed_npy(self.archive.read(self.name))


class PackedArrays(UserDict[str, Any]):
    """Arrays by name, of which the packed ones are unpacked afresh each time."""

    def __getitem__(self, name: str) -> Array:
        value = super().__getitem__(name)
        return value.unpacked() if isinstance(value, Packed) else value


def partly_unpacked(path: Path) -> dict[str, Array | Packed]:
    """An archive's small arrays, and its large ones as they are. It stays open for as long as any of those is held."""
    archive = ZipFile(path)
    members = {each: Packed(archive, each.filename) for each in archive.infolist()}
    return {
        info.filename.removesuffix(".npy"): packed if info.file_size > _LARGE else packed.unpacked()
        for info, packed in members.items()
    }
