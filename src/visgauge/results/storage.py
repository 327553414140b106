"""The stored form of a result: a JSON index, and one archive of the plain arrays that it refers to."""

import json
import re
import secrets
from dataclasses import fields
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np

from visgauge._files.outputs import check_writable, file_digest, locked, whole_file
from visgauge.arrays import Array, read_npz
from visgauge.errors import InputError, blaming
from visgauge.results.packed_arrays import Packed, PackedArrays, partly_unpacked

# Version 2 added `details` to a score, and version 3 the checks. A benchmark's `upgraded` makes good its own changes.
FORMAT_VERSION = 3
_FIRST_WITH_CHECKS = 3
INDEX = "visgauge-result.json"
_ARCHIVE = re.compile(r"visgauge-result-[0-9a-f]{8}\.npz")


def check_target(folder: Path) -> Path | None:
    """Fail if saving here is impossible or would destroy something. Give the archive of a result already there."""
    check_writable(folder)
    return folder / _read_index(folder)["arrays"] if (folder / INDEX).exists() else None


def save(result: object, folder: Path) -> None:
    """The index is replaced last, and a new archive has a new name, so a crash leaves the old result whole."""
    check_target(folder)
    with locked(folder):
        _replace(result, folder, check_target(folder))


def _replace(result: object, folder: Path, previous_archive: Path | None) -> None:
    arrays: list[Array] = []

    def encode(value: Any) -> dict[str, Any]:
        if isinstance(value, PackedArrays):
            return dict(value)
        if not isinstance(value, np.ndarray):
            return {each.name: getattr(value, each.name) for each in fields(value)}
        arrays.append(value)
        return {"$array": len(arrays) - 1}

    plain = json.loads(json.dumps(result, default=encode, allow_nan=False))
    archive = folder / f"visgauge-result-{secrets.token_hex(4)}.npz"
    # np.savez_compressed offers no choice of level, and its own is several times slower.
    with whole_file(archive) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as packed:
        for key, array in enumerate(arrays):
            with packed.open(f"{key}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)
    try:
        checks = {"arrays_sha256": file_digest(archive), "keys": _key_count(plain)}
        index = {"format_version": FORMAT_VERSION, "arrays": archive.name, **checks, "result": plain}
        with whole_file(folder / INDEX) as file:
            file.write(json.dumps(index, indent=1).encode())
    except InputError:
        archive.unlink()
        raise
    if previous_archive:
        previous_archive.unlink(missing_ok=True)


def load(folder: Path, *, is_sparing: bool = False) -> tuple[Any, int]:
    """Give the stored result as dictionaries, lists and arrays, and its format version.

    If it `is_sparing`, large arrays stay packed until they are used, provided that the archive could be checked.
    """
    index = _read_index(folder)
    archive = folder / index["arrays"]
    if is_checked := index["format_version"] >= _FIRST_WITH_CHECKS:
        if index.get("keys") != _key_count(index.get("result")) or "arrays_sha256" not in index:
            raise InputError(f"{folder / INDEX}: is damaged: it does not have the keys that it was saved with")
        if index["arrays_sha256"] != file_digest(archive):
            raise InputError(f"{archive}: is damaged or cut short: it has changed since it was saved")
    try:
        arrays: dict[str, Any] = partly_unpacked(archive) if is_sparing and is_checked else read_npz(archive)
    except Exception as error:  # a changed byte makes zipfile and NumPy raise errors of many kinds
        raise InputError(f"{archive}: is damaged ({str(error).removeprefix(f'{archive}: ')})") from None

    try:
        stored = _with_arrays(index.get("result"), arrays)
    except KeyError as error:
        raise InputError(f"{archive}: is damaged: it lacks array {error}") from None
    if arrays:
        raise InputError(f"{folder / INDEX}: is damaged: it does not refer to array {min(arrays)}")
    return stored, index["format_version"]


def _key_count(value: Any) -> int:
    if isinstance(value, dict):
        return len(value) + _key_count(list(value.values()))
    if isinstance(value, list):
        return sum(_key_count(each) for each in value if isinstance(each, dict | list))
    return 0


def _with_arrays(value: Any, arrays: dict[str, Any]) -> Any:
    """Move each array from `arrays` to the place that refers to it."""
    if isinstance(value, list):
        return [_with_arrays(item, arrays) for item in value]
    if not isinstance(value, dict):
        return value
    if isinstance(value.get("$array"), int):
        return arrays.pop(str(value["$array"]))
    filled = {key: _with_arrays(item, arrays) for key, item in value.items()}
    return PackedArrays(filled) if any(isinstance(each, Packed) for each in filled.values()) else filled


def _read_index(folder: Path) -> dict[str, Any]:
    with blaming(folder / INDEX):
        try:
            index = json.loads((folder / INDEX).read_bytes())
            version = index["format_version"]
        except (ValueError, KeyError, TypeError):
            raise InputError("is damaged, or is not a Visgauge result") from None
        if version not in range(1, FORMAT_VERSION + 1):
            raise InputError(
                f"has format version {version}, and this Visgauge reads up to {FORMAT_VERSION}; upgrade it"
            )
        if not _ARCHIVE.fullmatch(str(index.get("arrays"))):
            raise InputError("is damaged: it does not name its arrays")
    return index
