"""Where the built-in benchmarks are defined. Each module is imported when a result first needs it."""

BUILT_IN = {
    "saliency": "visgauge.saliency.benchmark:SALIENCY",
    "saliency-datasets": "visgauge.saliency.benchmark:DATASET_ANALYSIS",
    "saliency-ranks": "visgauge.saliency.benchmark:RANKS",
    "saliency-breakdown": "visgauge.saliency.benchmark:BREAKDOWN",
    "saliency-extremes": "visgauge.saliency.benchmark:EXTREMES",
    "hpatches": "visgauge.hpatches.patch_benchmark.benchmark:PATCHES",
    "hpatches-sequences": "visgauge.hpatches.sequence_benchmark.benchmark:SEQUENCES",
}
