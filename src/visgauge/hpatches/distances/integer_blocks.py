"""Distances between rows of 16-bit integers. x86 processors multiply twice as many of those a cycle as of floats.

BLAS has no such product, and Numba's loops do not keep a tile of sums in registers. So this module gives Numba a
vector type and four operations on it.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, register_model

from visgauge._runtime.compiling import helper, kernel, reads, writes
from visgauge.arrays import Array

IS_FAST = "+avx2" in get_host_cpu_features()
LANES = 16
# With rows up to these extents, twice a query or a difference fits in 16 bits, and a distance in 31.
# The extent is the length for L2, and the largest absolute value for L1.
QUERY_EXTENT, CANDIDATE_EXTENT = {"l2": 16_000, "l1": 10_000}, {"l2": 30_000, "l1": 22_000}
_ROWS = 5
_WORD = ir.IntType(32)
_WORDS, _FLOATS = ir.VectorType(_WORD, LANES), ir.VectorType(ir.FloatType(), LANES)


class _Vector(types.Type):  # type: ignore[misc]
    """16 words, each a sum or a pair of 16-bit values."""


_VECTOR = _Vector("visgauge_vector")
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _WORDS))


def _lanes(positions: Any) -> Any:
    return ir.Constant(ir.VectorType(_WORD, LANES), list(positions))


def _address(context: Any, builder: Any, signature: Any, arguments: Any, kind: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    return builder.bitcast(builder.gep(data, [arguments[1]]), kind.as_pointer())


def _repeated(builder: Any, value: Any, kind: Any) -> Any:
    first = builder.insert_element(kind(ir.Undefined), value, _WORD(0))
    return builder.shuffle_vector(first, first, _lanes([0] * LANES))


@intrinsic  # type: ignore[untyped-decorator]
def _load(typing_context: Any, words: Any, start: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments, _WORDS), align=4)

    return _VECTOR(words, types.intp), generate


@intrinsic  # type: ignore[untyped-decorator]
def _plus(typing_context: Any, sums: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.add(arguments[0], _repeated(builder, arguments[1], _WORDS))

    return _VECTOR(_VECTOR, types.int32), generate


@intrinsic  # type: ignore[untyped-decorator]
def _plus_pairs(typing_context: Any, sums: Any, pairs: Any, pair: Any, multiplies: Any) -> Any:
    """Add to each sum the dot product, or else the L1 distance, of its own pair and the one `pair`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        halves, wide = (ir.VectorType(ir.IntType(bits), 2 * LANES) for bits in (16, 32))
        own, other = (
            builder.bitcast(each, halves) for each in (arguments[1], _repeated(builder, arguments[2], _WORDS))
        )
        if multiplies.literal_value:
            terms = builder.mul(builder.sext(own, wide), builder.sext(other, wide))
        else:
            gaps = builder.sub(own, other)
            is_negative = builder.icmp_signed("<", gaps, halves(None))
            terms = builder.sext(builder.select(is_negative, builder.neg(gaps), gaps), wide)
        even, odd = (builder.shuffle_vector(terms, terms, _lanes(range(at, 2 * LANES, 2))) for at in (0, 1))
        return builder.add(arguments[0], builder.add(even, odd))

    return (
        (_VECTOR(_VECTOR, _VECTOR, types.int32, multiplies), generate) if hasattr(multiplies, "literal_value") else None
    )


@intrinsic  # type: ignore[untyped-decorator]
def _store(typing_context: Any, floats: Any, start: Any, sums: Any, factor: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        scaled = builder.fmul(builder.sitofp(arguments[2], _FLOATS), _repeated(builder, arguments[3], _FLOATS))
        builder.store(scaled, _address(context, builder, signature, arguments, _FLOATS), align=4)

    return types.void(floats, types.intp, _VECTOR, types.float32), generate


@kernel((reads("float32", 2), "intp", "float32", "int32", writes("int16", 2), writes("int32")))
def _round(rows: Array, width: int, factor: float, multiple: int, out: Array, lengths: Array) -> None:
    for index in range(len(rows)):
        values, rounded, squares = rows[index], out[index], np.int32(0)
        for column in range(width):
            whole = np.int32(np.rint(values[column] * factor))
            rounded[column], squares = whole * multiple, np.int32(squares + whole * whole)
        rounded[width], lengths[index] = 0, squares


def as_queries(rows: Array, width: int, factor: float, distance: str, multiple: int = -2) -> Array:
    """round(`factor` x value), two columns to a word, and a last word from which the sums start."""
    out = np.empty((len(rows), width + width % 2 + 2), np.int16)
    lengths = np.empty(len(rows), np.int32)
    _round(rows, width, factor, multiple if distance == "l2" else 1, out, lengths)
    words = out.view(np.int32)
    words[:, -1] = lengths * (distance == "l2")
    return words


def as_candidates(rows: Array, width: int, factor: float, distance: str) -> Array:
    """At least 16 rows as (panel, word, row). The last panel overlaps the one before it."""
    starts = np.arange(0, len(rows), LANES).clip(max=len(rows) - LANES)
    panels = as_queries(rows, width, factor, distance, 1)[starts[:, None] + np.arange(LANES)]
    return np.ascontiguousarray(panels.transpose(0, 2, 1))


@helper
def _add(sums: Any, pairs: Any, pair: int, is_l2: bool) -> Any:
    return _plus_pairs(sums, pairs, pair, True) if is_l2 else _plus_pairs(sums, pairs, pair, False)


@helper
def _fill(queries: Array, candidates: Array, is_l2: bool, factor: float, out: Array) -> None:
    last, pairs, count = len(queries) - 1, queries.shape[1] - 1, out.shape[1]
    for top in range(0, len(queries), _ROWS):
        rows = top, min(top + 1, last), min(top + 2, last), min(top + 3, last), min(top + 4, last)
        first, second, third = queries[rows[0]], queries[rows[1]], queries[rows[2]]
        fourth, fifth = queries[rows[3]], queries[rows[4]]
        for panel in range(len(candidates)):
            start = panel * (pairs + 1) * LANES
            norms = _load(candidates, start + pairs * LANES)
            one = _plus(norms, first[pairs])
            two = _plus(norms, second[pairs])
            three = _plus(norms, third[pairs])
            four, five = _plus(norms, fourth[pairs]), _plus(norms, fifth[pairs])
            for at in range(pairs):
                values = _load(candidates, start + at * LANES)
                one, two = _add(one, values, first[at], is_l2), _add(two, values, second[at], is_l2)
                three = _add(three, values, third[at], is_l2)
                four = _add(four, values, fourth[at], is_l2)
                five = _add(five, values, fifth[at], is_l2)
            left = min(panel * LANES, count - LANES)
            _store(out, rows[0] * count + left, one, factor)
            _store(out, rows[1] * count + left, two, factor)
            _store(out, rows[2] * count + left, three, factor)
            _store(out, rows[3] * count + left, four, factor)
            _store(out, rows[4] * count + left, five, factor)


@kernel((reads("int32", 2), reads("int32", 3), "boolean", "float32", writes("float32", 2)))
def block(queries: Array, candidates: Array, is_l2: bool, factor: float, out: Array) -> None:
    """`factor` times the squared L2, or the L1, distance from each query to each candidate."""
    # Two copies, so that no condition is left in the inner loop.
    if is_l2:
        _fill(queries, candidates, True, factor, out)
    else:
        _fill(queries, candidates, False, factor, out)
