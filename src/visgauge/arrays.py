"""Arrays as users hand them over: NumPy arrays, nested lists, PyTorch tensors and `.npy` files."""

import io
import math
import os
import threading
import zlib
from collections.abc import Callable, Container, Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any, BinaryIO, TypeAlias
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo, is_zipfile

import numpy as np
from numpy.lib import format as npy
from numpy.typing import NDArray

from visgauge.errors import InputError, blaming

Array: TypeAlias = NDArray[Any]
# NumPy parses a file's header with `ast`, which can fail under Python 3.11 if another thread is doing the same.
_HEADER_LOCK = threading.Lock()
# Version 3 differs from 2 only in how it spells the names of fields, which plain numbers do not have.
_HEADER_READERS = {
    (1, 0): npy.read_array_header_1_0,
    (2, 0): npy.read_array_header_2_0,
    (3, 0): npy.read_array_header_2_0,
}


def as_array(values: Any, *, may_be_empty: bool = False) -> Array:
    """Give a real-valued array. Tensors are recognised by their methods, so torch is never imported."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        # NumPy has no bfloat16 or 8-bit floats; float32 holds all of them exactly.
        narrow = values.is_floating_point() and values.element_size() < 4
        values = (values.float() if narrow else values).numpy()
    try:
        array = np.asarray(values)
    except ValueError:
        raise InputError("has rows of unequal lengths") from None
    if array.dtype.kind not in "biuf":
        raise InputError(f"is not an array of real numbers (got {type(values).__name__} of {array.dtype})")
    if array.size == 0 and not may_be_empty:
        raise InputError(f"is empty (shape {array.shape})")
    native = array.dtype.newbyteorder("=")
    return array.astype(np.float32 if native == np.float16 else native, copy=False)


def read_npy(path: str, check: Callable[[tuple[int, ...]], None] = lambda shape: None) -> Array:
    """`check` may refuse the shape before any value is read.

    `np.load` would need the header's lock for the whole file, so threads would read one at a time.
    """
    with open(path, "rb") as file:
        try:
            shape, is_by_column, dtype = _npy_header(file)
        except (ValueError, OverflowError, SyntaxError, TokenError) as error:
            raise InputError(f"is not a whole .npy file of plain numbers ({error})") from None
        check(shape)
        content = np.empty(math.prod(shape) * dtype.itemsize, np.uint8)
        if file.readinto(content.data) < len(content):
            raise InputError("became shorter while it was read")
    values = content.view(dtype)
    return as_array(values.reshape(shape, order="F" if is_by_column else "C"))


def _npy_header(file: BinaryIO) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    version = npy.read_magic(file)
    if version not in _HEADER_READERS:
        raise ValueError(f"its format has the unknown version {version}")
    with _HEADER_LOCK:
        shape, is_by_column, dtype = _HEADER_READERS[version](file)
    if dtype.hasobject or not dtype.itemsize:
        raise ValueError(f"its type is {dtype}")
    # This takes no memory, and fails on a shape that no array can have.
    declared = np.broadcast_to(np.empty((), dtype), shape)
    if declared.nbytes > os.fstat(file.fileno()).st_size - file.tell():
        raise ValueError(f"its values do not fill its shape {shape}")
    return shape, is_by_column, dtype


def parsed_npy(content: bytes) -> Array:
    """The array that a `.npy` file holds, of any type but pickled objects."""
    with _HEADER_LOCK:
        return np.lib.format.read_array(io.BytesIO(content), allow_pickle=False)


def npy_bytes(array: Array) -> bytes:
    content = io.BytesIO()
    np.save(content, array, allow_pickle=False)
    return content.getvalue()


def summit(before: Array, peak: Array, after: Array) -> Array:
    """Where a parabola through a maximum and its two neighbours is highest, from -0.5 to 0.5."""
    return (after - before) / (2 * (2 * peak - before - after)).clip(min=1e-30)


def npz_bytes(arrays: Mapping[str, Array]) -> bytes:
    """Compressed, and with no date in it, so that equal arrays give equal bytes."""
    content = io.BytesIO()
    with ZipFile(content, "w") as archive:
        for name, array in arrays.items():
            archive.writestr(ZipInfo(f"{name}.npy"), npy_bytes(array), ZIP_DEFLATED)
    return content.getvalue()


def read_npz(path: Path, wanted: Container[str] | None = None, limit: int = 2**36) -> dict[str, Array]:
    """The arrays of an archive. Those that are not wanted are left empty."""
    with blaming(path), path.open("rb") as file:
        if not is_zipfile(file):
            raise InputError("is cut short, or is not an archive that numpy.savez wrote")
        try:
            with ZipFile(file) as archive:
                if (size := sum(each.file_size for each in archive.infolist())) > limit:
                    raise InputError(f"unpacks to {size:,} bytes; the limit is {limit:,}")
                arrays = {}
                for name in archive.namelist():
                    key = name.removesuffix(".npy")
                    arrays[key] = parsed_npy(archive.read(name)) if wanted is None or key in wanted else np.empty(0)
                return arrays
        except InputError:
            raise
        except (BadZipFile, EOFError, MemoryError, ValueError, zlib.error) as error:
            raise InputError(f"is damaged, or holds pickled objects, which are never loaded ({error})") from None
