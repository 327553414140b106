"""Users' own methods: finding one by name, and calling it."""

import ast
import inspect
import os
import re
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import reduce
from hashlib import sha256
from importlib import import_module, invalidate_caches
from importlib.util import resolve_name
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from visgauge.errors import InputError, blaming

_searched: set[str] = set()
_one_at_a_time = threading.RLock()


class Plugin(NamedTuple):
    """`code` holds digests of the user's files that the function's module imports, and of that module.

    A change in them shows that stored outputs are out of date. No change shows nothing: see `resuming`.
    """

    name: str
    function: Any
    code: list[str]


def named_methods(given: Any) -> list[tuple[str, Any]]:
    """From one method, a list, `{name: method}`, or text such as "sift,name=module:function". A name may be empty.

    A path that exists is never split at its commas or its `=`.
    """
    if isinstance(given, Mapping):
        return [(str(name), each) for name, each in given.items()]
    if isinstance(given, str):
        return list(_named_in(given.split(",")))
    if isinstance(given, Iterable) and not callable(given):
        return [pair for each in given for pair in named_methods(each)]
    return [("", given)]


def _named_in(parts: list[str]) -> Iterator[tuple[str, str]]:
    while parts:
        # The longest run of parts that names a file is one method.
        runs = (length for length in range(len(parts), 1, -1) if _is_on_disk(_named(",".join(parts[:length]))[1]))
        length = next(runs, 1)
        name, method = _named(",".join(parts[:length]))
        if method:
            yield name, method
        parts = parts[length:]


def _named(text: str) -> tuple[str, str]:
    text = text.strip()
    name, equals, method = text.partition("=")
    if not equals or ":" in name or "," in name or _is_on_disk(text):
        return "", text
    return name, method


def _is_on_disk(method: str) -> bool:
    """Whether it is a path, alone or before a function's name."""
    return os.path.lexists(method) or os.path.isfile(re.sub(r":[\w.]+$", "", method))


def check_names(names: Sequence[str]) -> None:
    """Names become folders, and some file systems ignore case."""
    folded = [name.casefold() for name in names]
    if twice := [name for name in names if folded.count(name.casefold()) > 1]:
        raise InputError(f"Two methods are named {twice[0]}. Name them apart, as in name=method.")


def is_plugin(method: Any) -> bool:
    if isinstance(method, str):
        return bool(re.search(r":[\w.]*$", method)) and not os.path.lexists(method)
    return not isinstance(method, os.PathLike)


def plugin(method: str | Callable[..., Any], *, may_be_class: bool = False) -> Plugin:
    """Take a callable, or find one named `module:function` or `folder/file.py:function`."""
    if not isinstance(method, str):
        name = getattr(method, "__name__", type(method).__name__).strip("<>")
        return _checked(name, method, None, may_be_class)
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
    return _checked(f"{name}.{attribute}", function, module, may_be_class)


def search_first(folder: str) -> None:
    sys.path[:] = [folder, *(each for each in sys.path if each != folder)]
    _searched.add(folder)


def forget_users_modules() -> None:
    """Have whatever was found through `search_first` imported afresh."""
    for name, module in list(sys.modules.items()):
        package = name.partition(".")[0]
        file = str(getattr(module, "__dict__", {}).get("__file__"))
        homes = tuple(os.path.join(folder, package) + end for folder in _searched for end in (".py", os.sep))
        if file.startswith(homes) and package != "visgauge":
            del sys.modules[name]
    invalidate_caches()


def _checked(name: str, function: Any, module: ModuleType | None, may_be_class: bool) -> Plugin:
    if inspect.isclass(function) and not may_be_class:
        raise InputError(f"{name}: is a class; pass an instance of it, with its weights loaded")
    if not callable(function):
        raise InputError(f"{name}: is not a function, and cannot be called")
    return Plugin(name, function, _code_digests([module, inspect.getmodule(function)]))


def _code_digests(modules: list[ModuleType | None]) -> list[str]:
    """Of the parsed code, so that comments and layout do not count."""
    digests: dict[str, str] = {}
    while modules:
        module = modules.pop()
        if module is None or module.__name__ in digests or not _is_users(module):
            continue
        with suppress(OSError, SyntaxError, ImportError):
            tree = ast.parse(Path(str(module.__file__)).read_bytes())
            digests[module.__name__] = sha256(ast.dump(tree).encode()).hexdigest()
            modules += map(sys.modules.get, _imported(tree, module.__package__))
    return sorted(digests.values())


def _is_users(module: ModuleType) -> bool:
    path = Path(getattr(module, "__file__", None) or "")
    is_installed = not {"site-packages", "dist-packages"}.isdisjoint(path.parts)
    package = module.__name__.partition(".")[0]
    return path.suffix == ".py" and not is_installed and package not in {"visgauge", *sys.stdlib_module_names}


def _imported(tree: ast.Module, package: str | None) -> Iterator[str]:
    """What may be the names of the modules that a module imports as it loads."""
    for node in tree.body:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            base = resolve_name("." * node.level + (node.module or ""), package)
            yield from (base, *(f"{base}.{alias.name}" for alias in node.names))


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
