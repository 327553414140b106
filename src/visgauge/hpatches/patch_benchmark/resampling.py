"""HPatches scores on sequences drawn with replacement."""

from visgauge.hpatches.patch_benchmark.summary import resampled

__all__ = ["resampled"]
