"""Numba kernels that release the GIL, compile once and say so.

Numba's cache misses edits to a callee in another file, so a kernel calls only helpers from its own module.
"""

import logging
import threading
from collections.abc import Callable
from functools import cache, partial, wraps
from typing import Any, ParamSpec, TypeVar

import numba
import numpy as np

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")

# glibc learns nothing from a block of 32 MiB or more.
_LARGE_BLOCK = 30 * 2**20

_lock = threading.Lock()


def reads(dtype: str, dimensions: int = 1) -> str:
    """The type of a contiguous array that a kernel only reads. Writable arrays fit it too."""
    return f"Array({dtype}, {dimensions}, 'C', readonly=True)"


def writes(dtype: str, dimensions: int = 1) -> str:
    """The type of a contiguous array that a kernel fills."""
    return f"Array({dtype}, {dimensions}, 'C')"


def kernel(
    *signatures: tuple[str, ...], reorder: bool = False
) -> Callable[[Callable[Parameters, Returned]], Callable[Parameters, Returned]]:
    """Compile a function for the given argument types, and no others.

    That happens at its first call, so a run compiles only what it uses.
    `reorder` lets sums and minima of floats use vector instructions; the kernel must then never meet a NaN.
    """

    def decorate(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
        compiled = None

        @wraps(function)
        def call(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Returned:
            nonlocal compiled
            if compiled is None:
                with _lock:
                    compiled = compiled or _compile(function, signatures, reorder)
            return compiled(*arguments, **keywords)

        return call

    return decorate


def helper(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """Mark a function that only kernels call. It is compiled with its caller's options."""
    return numba.njit(function, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)


def _compile(function: Callable[..., Any], signatures: tuple[tuple[str, ...], ...], reorder: bool) -> Any:
    # Freeing one large block teaches glibc to keep freed memory, which saves a third of the time on large maps.
    np.empty(_LARGE_BLOCK, np.uint8)
    fastmath = {"reassoc", "contract", "nnan", "nsz"} if reorder else False
    compiler = partial(numba.njit, nogil=True, error_model="numpy", fastmath=fastmath)
    types = [f"({', '.join(signature)},)" for signature in signatures]
    try:
        try:
            compiled = compiler(types, cache=True)(function)
        except Exception:
            # A damaged file in the cache can fail in any way. With no types, `recompile` only empties the cache.
            compiler(cache=True)(function).recompile()
            compiled = compiler(types, cache=True)(function)
    except (OSError, RuntimeError):
        # Neither the package's folder nor the user's cache can be written to.
        compiled = compiler(types)(function)
    if compiled.stats.cache_misses:
        _announce()
    return compiled


@cache
def _announce() -> None:
    logging.getLogger("visgauge").warning("Compiling the kernels. This happens once and takes a few seconds.")
