"""The classes of PySODMetrics 1.6.2, computed by Visgauge. A program that uses them changes only its import.

Modules, names, options and results are that package's, so curves run from threshold 255 down to 0. New code is better
served by `saliency.Meter`.

Examples:
    >>> import numpy as np
    >>> import visgauge.pysodmetrics as py_sod_metrics
    >>> mae = py_sod_metrics.MAE()
    >>> mae.step(pred=np.uint8([[0, 51, 255, 255]]), gt=np.uint8([[0, 0, 255, 255]]))
    >>> print(mae.get_results()["mae"])
    0.05
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
