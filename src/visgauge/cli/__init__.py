"""The command line: it parses options, calls the library and prints. Heavy modules load inside each command."""

import atexit
import gc
import io
import os
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from visgauge import __version__
from visgauge._runtime.workers import allow_forking
from visgauge.cli import demo, download, hpatches, report, saliency
from visgauge.cli.group import Group
from visgauge.errors import InputError, printable

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_INTERRUPTED = 130

app = Group(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
app.add_typer(saliency.app, name="saliency")
app.add_typer(hpatches.app, name="hpatches")
app.command()(report.report)
app.command()(download.download)
app.command()(demo.demo)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"visgauge {__version__}")
        raise typer.Exit


@app.callback()
def visgauge(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Print the version.")] = False,
) -> None:
    """Score methods on the HPatches and salient object detection benchmarks."""


def run() -> None:
    """Run the command line. A fault in the input gives a message and status 1, with no traceback."""
    try:
        try:
            app(prog_name="visgauge")
        finally:
            sys.stdout.flush()
    except InputError as error:
        print(*map(printable, f"Error: {error}".split("\n")), sep="\n", file=sys.stderr)
        sys.exit(1)
    except MemoryError as error:
        sys.exit(f"Error: out of memory ({error!r}). Fewer --workers need less.")


class _Redirected(io.FileIO):
    """Standard output, when it is a file or a pipe. A write that fails gives a message, and only once."""

    has_failed = False

    def write(self, content: "ReadableBuffer") -> int:
        if self.has_failed:
            return memoryview(content).nbytes
        try:
            return super().write(content)
        except OSError as error:
            self.has_failed = True
            raise InputError(f"Standard output cannot be written: {error.strerror}") from None


def _guard_standard_output() -> None:
    stream = sys.stdout
    if stream is None:
        # It is closed, and Python would drop all output in silence. A file opened for reading refuses it instead.
        descriptor = os.open(os.devnull, os.O_RDONLY)
    elif not stream.isatty() and stream is sys.__stdout__:
        descriptor = sys.stdout.fileno()
    else:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
        return
    # On Windows, the usual encoding would fail on names outside its code page.
    buffered = io.BufferedWriter(_Redirected(descriptor, "w", closefd=False))
    sys.stdout = io.TextIOWrapper(buffered, "utf-8", "backslashreplace", line_buffering=True)


def main() -> None:
    """The entry point, which may tune the process because it owns it."""
    # The workers use every core already, and idle BLAS threads would spin against them.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Numba makes many objects and little garbage; collecting them slows both the start and the exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    allow_forking()
    _guard_standard_output()
    try:
        run()
    except SystemExit as stop:
        if stop.code == _INTERRUPTED:
            # Python would wait for the workers' kernels. Nothing is lost by not waiting, since files appear whole.
            os._exit(_INTERRUPTED)
        raise
