"""All parallel work goes through `parallel`, whether on threads, on copies of this process or on a cluster."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

from visgauge._files.paths import PathLike
from visgauge.errors import InputError

Item = TypeVar("Item")
Output = TypeVar("Output")
_may_fork = False


@dataclass(frozen=True)
class Workers:
    """An executor and its size. Without an executor, work runs in the calling thread."""

    executor: Executor | None = None
    count: int = 1
    progress: bool = False
    is_remote: bool = False
    _threads: "Workers | None" = None
    _lifetime: ExitStack | None = field(default=None, repr=False)

    @property
    def local(self) -> "Workers":
        """This machine's threads, for work that is not worth sending to a cluster."""
        return self._threads or self

    @cached_property
    def _copies(self) -> "Workers":
        if self._lifetime and self.executor and _may_fork:
            return self._lifetime.enter_context(_processes(self.count))
        return self

    def located(self, path: PathLike) -> str:
        """A path as these workers find it."""
        return os.path.abspath(path) if self.is_remote else os.fspath(path)

    def map(
        self, function: Callable[[Item], Output], items: Sequence[Item], *, holds_gil: bool = False
    ) -> Iterator[Output]:
        """Yield outputs in the order of the items, so that neither results nor errors depend on timing.

        Work that mostly `holds_gil` may run in copies of this process, so its function and items must pickle.
        The copies are made on first use, and inherit what has been loaded by then.
        """
        if holds_gil and len(items) >= self.count:
            return self._copies.map(function, items)
        if self.is_remote:
            return self.stream(function, items)
        return self.executor.map(function, items) if self.executor else map(function, items)

    def stream(
        self, function: Callable[[Item], Output], items: Iterable[Item], *, holds_gil: bool = False
    ) -> Iterator[Output]:
        """Like `map`, for large outputs: the workers keep only a few items ahead of whoever takes them."""
        return (self._copies if holds_gil else self)._stream(function, items)

    def _stream(self, function: Callable[[Item], Output], items: Iterable[Item]) -> Iterator[Output]:
        if not self.executor:
            yield from map(function, items)
            return
        started: deque[Future[Output]] = deque()
        for item in items:
            started.append(self.executor.submit(function, item))
            if len(started) > self.count + 1:
                yield started.popleft().result()
        while started:
            yield started.popleft().result()

    def track(self, items: Iterable[Item], total: int, label: str) -> Iterable[Item]:
        """Show a progress bar while the items go by, if one was asked for and a terminal is there to show it."""
        if not (self.progress and sys.stderr.isatty()):
            return items
        from rich.console import Console
        from rich.markup import escape
        from rich.progress import track

        return track(items, escape(label), total, console=Console(stderr=True), transient=True)


SERIAL = Workers()


@contextmanager
def parallel(count: int | None, *, progress: bool = False, scheduler: str | None = None) -> Iterator[Workers]:
    """The workers of the cluster at `scheduler`, or else `count` local ones: by default one for each core."""
    if count is None:
        count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if count < 1:
        raise InputError(f"The number of workers must be at least 1, not {count}.")
    with ExitStack() as lifetime:
        executor = lifetime.enter_context(_running(ThreadPoolExecutor(count))) if count > 1 else None
        local = Workers(executor, count, progress, _lifetime=lifetime)
        if scheduler is None:
            yield local
        else:
            from visgauge._runtime.cluster import spread

            yield replace(lifetime.enter_context(spread(scheduler, progress=progress)), _threads=local)


def allow_forking() -> None:
    """Only whoever owns the process can know that it is safe to copy."""
    global _may_fork
    _may_fork = sys.platform == "linux"


@contextmanager
def _processes(count: int) -> Iterator[Workers]:
    """Copies of this process. Decoders hold the GIL, so two threads take half as long again to score a folder."""
    from concurrent.futures.process import BrokenProcessPool, ProcessPoolExecutor
    from multiprocessing import get_context

    import cv2

    # A copy would lack OpenCV's own threads.
    cv2.setNumThreads(0)
    with _running(ProcessPoolExecutor(count, get_context("fork"), _follow_parent)) as executor:
        try:
            # This forks now, before a progress bar's thread starts.
            executor.submit(int).result()
            yield Workers(executor, count)
        except BrokenProcessPool:
            raise InputError("A worker was ended, perhaps because memory ran out. Fewer --workers need less.") from None


def _follow_parent() -> None:
    """Leave Ctrl-C to the parent, and end when it does."""
    from multiprocessing import parent_process

    def wait() -> None:
        if parent := parent_process():
            parent.join()
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


@contextmanager
def _running(executor: Executor) -> Iterator[Executor]:
    try:
        yield executor
    finally:
        # After an error, queued work is dropped. After Ctrl-C, running work is not waited for either.
        executor.shutdown(not isinstance(sys.exception(), KeyboardInterrupt), cancel_futures=True)
