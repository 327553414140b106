"""Faults around a process: Numba's cache, the OpenCV that is installed, and standard output."""

import os
import subprocess
import sys

import pytest

KERNEL = """
from visgauge._runtime.compiling import kernel

@kernel(("int64",))
def doubled(number):
    return 2 * number

@kernel(("int64",))
def never_called(number):
    return not_compilable

print(doubled(21))
"""


def python(*arguments, **options):
    return subprocess.run([sys.executable, *map(str, arguments)], text=True, stderr=subprocess.PIPE, **options)


@pytest.mark.parametrize(("suffix", "share"), [("nbi", 0), ("nbc", 0.5)])
def test_a_damaged_cache_is_compiled_again_once(tmp_path, suffix, share):
    def run():
        environment = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
        finished = python(tmp_path / "script.py", stdout=subprocess.PIPE, env=environment)
        return finished.stdout, "Compiling" in finished.stderr

    (tmp_path / "script.py").write_text(KERNEL)
    assert run() == ("42\n", True)
    [path] = tmp_path.rglob(f"*.{suffix}")
    os.truncate(path, int(share * path.stat().st_size))
    assert [run(), run()] == [("42\n", True), ("42\n", False)]


def test_an_old_opencv_gets_a_message_that_names_both_packages(tmp_path):
    code = "import cv2; cv2.__version__ = '4.11.0'; del cv2.IMWRITE_PNG_FILTER; from visgauge.cli import main; main()"
    finished = python("-c", code, "saliency", "evaluate", tmp_path, tmp_path)
    assert (finished.returncode, "Traceback" in finished.stderr) == (1, False)
    assert all(word in finished.stderr for word in ("4.11.0", "opencv-python-headless", "opencv-python "))


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("option", ["--version", "--help"])
@pytest.mark.parametrize("fault", ["full", "closed", "unread"])
def test_standard_output_that_cannot_be_written_gets_one_message(option, fault):
    reader, writer = os.pipe()
    os.close(reader)
    with open("/dev/full", "w") as full, open(writer, "w") as pipe:
        options = {"full": {"stdout": full}, "closed": {"preexec_fn": lambda: os.close(1)}, "unread": {"stdout": pipe}}
        finished = python("-m", "visgauge", option, **options[fault])
    assert finished.returncode == 1
    assert finished.stderr.startswith("Error: Standard output cannot be written: ")
    assert finished.stderr.count("\n") == 1
