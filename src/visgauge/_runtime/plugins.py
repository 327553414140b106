"""Users' own methods: finding one by name, calling it, and telling when its code has changed."""

import inspect
import os
import re
import sys
import threading
import traceback
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import reduce
from importlib import import_module, invalidate_caches
from pathlib import Path
from typing import Any, NamedTuple

from visgauge._files.outputs import file_digest
from visgauge.errors import InputError, blaming

_searched: set[str] = set()
_one_at_a_time = threading.RLock()


class Plugin(NamedTuple):
    """`code` holds digests of the files that define the function, as far as they can be found."""

    name: str
    function: Any
    code: list[str]


def named_methods(given: Any) -> list[tuple[str, Any]]:
    """From one method, a list, `{name: method}`, or text such as "sift,name=module:function". A name may be empty."""
    if isinstance(given, Mapping):
        return [(str(name), each) for name, each in given.items()]
    if isinstance(given, str):
        parts = (re.fullmatch(r"(?:([^=:]*)=)?(.*)", part.strip(), re.DOTALL) for part in given.split(","))
        return [(part[1] or "", part[2]) for part in parts if part and part[2]]
    if isinstance(given, Iterable) and not callable(given):
        return [pair for each in given for pair in named_methods(each)]
    return [("", given)]


def check_names(names: Sequence[str]) -> None:
    """Names become folders, and some file systems ignore case."""
    folded = [name.casefold() for name in names]
    if twice := [name for name in names if folded.count(name.casefold()) > 1]:
        raise InputError(f"Two methods are named {twice[0]}. Name them apart, as in name=method.")


def is_plugin(method: Any) -> bool:
    return bool(re.search(r":[\w.]*$", method)) if isinstance(method, str) else not isinstance(method, os.PathLike)


def plugin(method: Any) -> Plugin:
    """Take a callable, or find one named `module:function` or `folder/file.py:function`."""
    if not isinstance(method, str):
        name = getattr(method, "__name__", type(method).__name__).strip("<>")
        return _checked(name, method, [])
    location, _, attribute = method.rpartition(":")
    is_file = location.endswith(".py")
    name = Path(location).stem if is_file else location
    # A console script does not look in the current folder, as `python` does.
    search_first(os.path.abspath(Path(location).parent if is_file else ""))
    with blaming(method), users_code():
        module = import_module(name)
        if is_file and not os.path.samefile(module.__file__ or "", location):
            raise InputError(f"has the name of another module, {module.__file__}; rename the file")
        function = reduce(getattr, attribute.split("."), module)
    return _checked(f"{name}.{attribute}", function, [module])


def search_first(folder: str) -> None:
    sys.path[:] = [folder, *(each for each in sys.path if each != folder)]
    _searched.add(folder)


def forget_users_modules() -> None:
    """Have whatever was found through `search_first` imported afresh."""
    for name, module in list(sys.modules.items()):
        package, file = name.partition(".")[0], str(getattr(module, "__dict__", {}).get("__file__"))
        homes = tuple(os.path.join(folder, package) + end for folder in _searched for end in (".py", os.sep))
        if file.startswith(homes) and package != "visgauge":
            del sys.modules[name]
    invalidate_caches()


def _checked(name: str, function: Any, modules: list[Any]) -> Plugin:
    if inspect.isclass(function):
        raise InputError(f"{name}: is a class; pass an instance of it, with its weights loaded")
    if not callable(function):
        raise InputError(f"{name}: is not a function, and cannot be called")
    paths = {getattr(module, "__file__", None) for module in (*modules, inspect.getmodule(function))}
    return Plugin(name, function, sorted(file_digest(Path(path)) for path in paths if path and os.path.isfile(path)))


def one_at_a_time(is_concurrent: bool) -> AbstractContextManager[object]:
    """A cluster's worker has several threads, which must not be in a user's code together."""
    return nullcontext() if is_concurrent else _one_at_a_time


@contextmanager
def users_code() -> Iterator[None]:
    """Report a failure in the block as a fault of the input, with the line that failed."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        frame = traceback.extract_tb(error.__traceback__)[-1]
        is_theirs = os.path.isfile(frame.filename) and frame.filename != __file__
        line = f" ({frame.filename}, line {frame.lineno})" if is_theirs else ""
        raise InputError(f"raised {type(error).__name__}: {error}{line}") from error
