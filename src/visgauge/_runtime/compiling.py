"""Numba kernels that release the GIL, compile once and say so.

Numba's cache misses edits to a callee in another file, so a kernel calls only helpers from its own module.
"""

import logging
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial, wraps
from importlib import import_module
from types import ModuleType
from typing import Any, ParamSpec, TypeVar

import numba
import numpy as np
from numba.core.event import Listener, install_listener

Parameters = ParamSpec("Parameters")
Returned = TypeVar("Returned")

_lock = threading.Lock()
_builders: dict[str, dict[str, Callable[[], Any]]] = {}
_built: dict[str, dict[str, Any]] = {}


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

    The first call of any kernel builds all those of its module, so that no later input has to wait again.
    `reorder` lets sums and minima of floats use vector instructions; the kernel must then never meet a NaN.
    """

    def decorate(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
        module, name = function.__module__, function.__name__
        compiler = partial(
            numba.njit,
            [f"({', '.join(signature)},)" for signature in signatures],
            nogil=True,
            error_model="numpy",
            fastmath={"reassoc", "contract", "nnan", "nsz"} if reorder else False,
        )
        _builders.setdefault(module, {})[name] = partial(_compile, compiler, function)

        @wraps(function)
        def call(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Returned:
            return (_built.get(module) or _build(module))[name](*arguments, **keywords)

        return call

    return decorate


def helper(function: Callable[Parameters, Returned]) -> Callable[Parameters, Returned]:
    """Mark a function that only kernels call. It is compiled with its caller's options."""
    return numba.njit(function, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)


def load(module: ModuleType) -> None:
    """Have a module's kernels ready now."""
    _build(module.__name__)


def skip_blas_probe() -> None:
    """Numba imports `scipy.linalg` to see whether it has BLAS. That is a fifth of a short run, and no kernel needs it.

    Call this while no other thread imports.
    """
    if (probed := "scipy.linalg.cython_blas") not in sys.modules:
        sys.modules[probed] = None  # type: ignore[assignment]
        try:
            with suppress(ImportError):
                import_module("numba.np.arraymath")
        finally:
            del sys.modules[probed]


def _compile(compiler: Callable[..., Any], function: Callable[..., Any]) -> Any:
    try:
        return compiler(cache=True)(function)
    except (OSError, RuntimeError):
        # Neither the package's folder nor the user's cache can be written to.
        return compiler(cache=False)(function)


def _build(module: str) -> dict[str, Any]:
    with _lock:
        if module not in _built:
            # Freeing one large block teaches glibc to keep freed memory. Else each call's scratch arrays page-fault.
            np.empty(2**23, np.uint8)
            with install_listener("numba:compile", _Announcer()):
                _built[module] = {name: build() for name, build in _builders[module].items()}
        return _built[module]


class _Announcer(Listener):  # type: ignore[misc]
    """Hears of real compilations only: loading from the cache raises no such event."""

    def on_start(self, event: object) -> None:
        _announce()

    def on_end(self, event: object) -> None:
        pass


@cache
def _announce() -> None:
    logging.getLogger("visgauge").warning("Compiling the kernels. This happens once and takes a few seconds.")
