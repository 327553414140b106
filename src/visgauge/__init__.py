"""Scoring for two computer-vision benchmarks: `visgauge.hpatches` and `visgauge.saliency`."""

import lazy_loader

__version__ = "0.1.0"

# Each package lists its names in `__init__.pyi`. They load on first use, so a command imports only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
