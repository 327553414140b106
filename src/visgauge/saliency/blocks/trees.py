"""Ensembles of regression trees, kept as plain arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from visgauge._runtime.compiling import kernel, reads, writes
from visgauge.arrays import Array
from visgauge.errors import InputError

_LEAF = 2**16 - 1
_LEAF_STEPS = 1023


def quantiles(features: Array) -> Array:
    """255 edges for each feature. Trees split on the bins between them, so a threshold takes one byte."""
    return np.quantile(features[:: len(features) // 50_000 + 1], np.arange(1, 256) / 256, axis=0).T.astype(np.float32)


def binned(features: Array, edges: Array) -> Array:
    columns = [own.searchsorted(column.astype(np.float32)) for own, column in zip(edges, features.T, strict=True)]
    return np.ascontiguousarray(np.array(columns, np.uint8).T)


def packed(trees: Sequence[Any], edges: Array, factor: float, offset: float) -> dict[str, Array]:
    """From scikit-learn's trees on binned features, for the score `offset + factor x their sum`.

    Each node is followed by its left child. `jumps` leads to the right one or, in a leaf, holds the value.
    """
    features = np.concatenate([tree.feature for tree in trees])
    values = np.concatenate([tree.value.ravel() for tree in trees])
    jumps = np.concatenate([tree.children_right - np.arange(tree.node_count) for tree in trees])
    is_leaf = features < 0
    step = max(np.ptp(values), 1e-9) / _LEAF_STEPS
    return {
        "edges": edges,
        "roots": np.cumsum([0, *(tree.node_count for tree in trees[:-1])]),
        "features": np.where(is_leaf, _LEAF, features).astype(np.uint16),
        "thresholds": np.concatenate([tree.threshold.clip(min=0) for tree in trees]).astype(np.uint8),
        "jumps": np.where(is_leaf, np.rint((values - values.min()) / step), jumps).astype(np.uint16),
        "line": np.array([factor * step, offset + factor * len(trees) * values.min()]),
    }


def predict(ensemble: Mapping[str, Array], features: Array, prefix: str = "") -> Array:
    edges, roots, tests, thresholds, jumps, line = (
        ensemble[prefix + name] for name in ("edges", "roots", "features", "thresholds", "jumps", "line")
    )
    totals = np.zeros(len(features), np.int64)
    is_whole = len(tests) == len(thresholds) == len(jumps)
    if not (is_whole and _descend(binned(features, edges), roots, tests, thresholds, jumps, totals)):
        raise InputError("its trees are damaged")
    return line[0] * totals + line[1]


@kernel((reads("uint8", 2), reads("int64"), reads("uint16"), reads("uint8"), reads("uint16"), writes("int64")))
def _descend(rows: Array, roots: Array, tests: Array, thresholds: Array, jumps: Array, totals: Array) -> bool:
    """Returns whether every path ended in a leaf."""
    for root in roots:
        for index in range(len(rows)):
            node = np.uint64(root)
            while node < len(tests) and tests[node] < rows.shape[1]:
                node += np.uint64(max(jumps[node], 1) if rows[index, tests[node]] > thresholds[node] else 1)
            if node >= len(tests) or tests[node] != _LEAF:
                return False
            totals[index] += jumps[node]
    return True
