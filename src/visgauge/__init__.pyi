from . import hpatches as hpatches
from . import pysodmetrics as pysodmetrics
from . import report as report
from . import saliency as saliency
from .datasets import download as download
from .errors import InputError as InputError
from .report.writing import write_report as write_report
from .results import Result as Result
from .results.benchmark import Benchmark as Benchmark
from .results.benchmark import register as register
from .results.intervals import bootstrap as bootstrap
from .results.merging import merge as merge
from .results.subsets import subset as subset

__version__: str
