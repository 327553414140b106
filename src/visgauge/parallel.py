"""All parallel work goes through `Workers`."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from visgauge.errors import InputError
from visgauge.paths import PathLike

Item = TypeVar("Item")
Output = TypeVar("Output")


@dataclass(frozen=True)
class Workers:
    """An executor and its size. Without an executor, work runs in the calling thread."""

    executor: Executor | None = None
    count: int = 1
    progress: bool = False
    is_remote: bool = False

    @property
    def neighbours(self) -> int:
        """How many tasks share one interpreter. A cluster's workers are best run with one thread each."""
        return 1 if self.is_remote else self.count

    def located(self, path: PathLike) -> str:
        """A path as these workers find it."""
        return os.path.abspath(path) if self.is_remote else os.fspath(path)

    def map(self, function: Callable[[Item], Output], items: Sequence[Item]) -> Iterator[Output]:
        """Yield outputs in the order of the items, so that neither results nor errors depend on timing."""
        if self.is_remote:
            return self.stream(function, items)
        return self.executor.map(function, items) if self.executor else map(function, items)

    def stream(self, function: Callable[[Item], Output], items: Iterable[Item]) -> Iterator[Output]:
        """Like `map`, for large outputs: the workers keep only a few items ahead of whoever takes them."""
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
def threads(count: int | None, *, progress: bool = False) -> Iterator[Workers]:
    """Start `count` threads, by default one for each core that this process may use."""
    if count is None:
        count = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    if count < 1:
        raise InputError(f"The number of workers must be at least 1, not {count}.")
    if count == 1:
        yield Workers(progress=progress)
        return
    executor = ThreadPoolExecutor(count)
    try:
        yield Workers(executor, count, progress)
    finally:
        # After an error, queued work is dropped. After Ctrl-C, running work is not waited for either.
        executor.shutdown(not isinstance(sys.exception(), KeyboardInterrupt), cancel_futures=True)
