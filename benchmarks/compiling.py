"""How long the kernels of both benchmarks take to compile: the demo with an empty cache, less the demo again."""

from tempfile import TemporaryDirectory

from benchmarks.timing import VISGAUGE, run

with TemporaryDirectory() as cache:
    first, second = (run([*VISGAUGE, "demo"], {"NUMBA_CACHE_DIR": cache}).seconds for _ in range(2))
print(f"\nThe demo takes {first:.1f} s at first and {second:.1f} s after, so compiling takes {first - second:.1f} s.")
