"""Workers on other machines, through a Dask scheduler. They share a file system, so tasks carry absolute paths."""

import logging
import os
import pickle
import secrets
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import chdir, contextmanager
from functools import cached_property, lru_cache
from typing import Any, Generic, TypeVar
from weakref import WeakValueDictionary

from visgauge import __version__
from visgauge._runtime.extras import optional
from visgauge._runtime.plugins import forget_users_modules, search_first, users_code
from visgauge._runtime.workers import Workers
from visgauge.errors import InputError, blaming

Value = TypeVar("Value")
# Workers may join at any time, so plenty of tasks are kept waiting.
_TASKS_AHEAD = 256
_PATIENCE = 10
_making = threading.Lock()
# A forked worker has these already.
_made_here: WeakValueDictionary[str, "Shipped[Any]"] = WeakValueDictionary()


@contextmanager
def spread(scheduler: str, *, progress: bool) -> Iterator[Workers]:
    """The cluster's workers. Dask reruns the tasks of a worker that dies."""
    distributed = optional("distributed", "cluster")
    try:
        client = distributed.Client(scheduler, timeout=_PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(f"{scheduler}: no Dask scheduler answers there ({error})") from None
    with client:
        if not client.nthreads():
            logging.getLogger("visgauge").warning("Waiting for a worker to join %s.", scheduler)
            client.wait_for_workers(1)
        # A lambda travels whole, so even a worker that lacks Visgauge can answer.
        versions = client.run(lambda: __import__("visgauge").__version__, on_error="return").values()
        if others := [each for each in versions if each != __version__ and not isinstance(each, OSError)]:
            raise InputError(f"{scheduler}: every worker needs Visgauge {__version__}, but one gives {others[0]!r}")
        ahead = max(_TASKS_AHEAD, 2 * sum(client.nthreads().values()))
        try:
            yield Workers(client.get_executor(pure=False), ahead, progress, is_remote=True)
        except distributed.KilledWorker as error:
            raise InputError(
                f"{scheduler}: one task has ended several workers, perhaps because memory ran out ({error})"
            ) from None
        except CancelledError:
            raise InputError(f"{scheduler}: the scheduler has gone. What was finished is kept; run again.") from None


class Shipped(Generic[Value]):
    """Something costly, such as models. It travels as the call that makes it, and each worker makes it once."""

    def __init__(self, make: Callable[[], Value], made: Value | None = None) -> None:
        self._make = make
        self._token = secrets.token_hex()
        _made_here[self._token] = self
        self.value = make() if made is None else made

    def __reduce__(self) -> tuple[Any, ...]:
        return _Parcel, self._packed

    @cached_property
    def _packed(self) -> tuple[str, str, bytes]:
        # As bytes, so that the scheduler, which unpacks tasks too, imports nothing of the user's.
        import cloudpickle

        with blaming("sending the methods to the cluster"), users_code():
            return self._token, os.getcwd(), cloudpickle.dumps(self._make)


class _Parcel:
    """What a `Shipped` arrives as."""

    def __init__(self, token: str, folder: str, make: bytes) -> None:
        self._packed = token, folder, make

    @property
    def value(self) -> Any:
        if inherited := _made_here.get(self._packed[0]):
            return inherited.value
        with _making:
            return _remade(*self._packed)


@lru_cache(4)
def _remade(token: str, folder: str, make: bytes) -> Any:
    """Make it as the client did, in its working folder. A worker outlives a command, and the user edits between two."""
    forget_users_modules()
    search_first(folder)
    with blaming("on a worker"), chdir(folder), users_code():
        return pickle.loads(make)()
