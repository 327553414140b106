"""Distances between all pairs of two sets of rows of small integers, reduced while they are in the cache.

BLAS has no product of integers, and Numba's loops do not keep a tile of sums in registers. So the innermost loop is
written with llvmlite, for the widest vectors that the processor has. Rows are 32-bit words. A word holds 32 bits, four
unsigned bytes or two 16-bit values.
"""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.extending import intrinsic

from visgauge._runtime.compiling import helper, kernel, reads, writes
from visgauge.arrays import Array


def _target_features() -> list[str]:
    """The instructions that Numba compiles for: this processor's, unless its settings name others."""
    settings: Any = numba.config
    if not settings.ENABLE_AVX:
        return []
    try:
        named = settings.CPU_FEATURES
        return (binding.get_host_cpu_features().flatten() if named is None else named).split(",")
    except RuntimeError:  # some systems cannot list them
        return []


_FEATURES = _target_features()
_IS_WIDE = "+avx512bw" in _FEATURES
MULTIPLIES_BYTES = ("+avx512vnni" if _IS_WIDE else "+avxvnni") in _FEATURES
# A tile's sums fill three quarters of 32 wide registers, or half of 16 narrow ones.
_LANES, _TILE_ROWS, _TILE_VECTORS = (16, 6, 4) if _IS_WIDE else (8, 4, 2)
_TILE_COLUMNS = _LANES * _TILE_VECTORS
# Candidates come in panels of as many as a mask has bits. The queries of a strip share each panel from the cache.
_PANEL = 64
_STRIP = 24
_CACHE_LINE = 64
# What the padding of a strip holds. Every distance is smaller.
FARTHEST = 2**31 - 1
# Processors multiply unsigned bytes by signed ones, so this is taken from each byte of a query.
BYTE_BIAS = 128

_WORD = ir.IntType(32)
_WORDS = ir.VectorType(_WORD, _LANES)
_BYTES = ir.VectorType(ir.IntType(8), 4 * _LANES)
_HALVES = ir.VectorType(ir.IntType(16), 2 * _LANES)


def _add_byte_products(builder: Any, sums: Any, unsigned: Any, signed: Any) -> Any:
    name = f"llvm.x86.avx512.vpdpbusd.{32 * _LANES}"
    instruction = builder.module.declare_intrinsic(name, fnty=ir.FunctionType(_WORDS, [_WORDS] * 3))
    return builder.call(instruction, [sums, unsigned, signed])


def _add_half_products(builder: Any, sums: Any, one: Any, other: Any) -> Any:
    """LLVM knows this pattern, and makes one instruction of it where there is one."""
    wide = ir.VectorType(_WORD, 2 * _LANES)
    products = builder.mul(*(builder.sext(builder.bitcast(each, _HALVES), wide) for each in (one, other)))
    even = builder.shuffle_vector(products, products, _WORDS(list(range(0, 2 * _LANES, 2))))
    odd = builder.shuffle_vector(products, products, _WORDS(list(range(1, 2 * _LANES, 2))))
    return builder.add(sums, builder.add(even, odd))


def _gaps(builder: Any, kind: Any, one: Any, other: Any) -> tuple[Any, Any]:
    """The absolute differences of the values in some words, and the ones to multiply them by to sum them."""
    one = builder.bitcast(one, kind)
    other = builder.bitcast(other, kind)
    is_less = builder.icmp_unsigned("<", one, other)
    gaps = builder.sub(builder.select(is_less, other, one), builder.select(is_less, one, other))
    return builder.bitcast(gaps, _WORDS), builder.bitcast(kind([1] * kind.count), _WORDS)


def _add_byte_gaps(builder: Any, sums: Any, one: Any, other: Any) -> Any:
    return _add_byte_products(builder, sums, *_gaps(builder, _BYTES, one, other))


def _add_half_gaps(builder: Any, sums: Any, one: Any, other: Any) -> Any:
    return _add_half_products(builder, sums, *_gaps(builder, _HALVES, one, other))


def _add_differing_bits(builder: Any, sums: Any, one: Any, other: Any) -> Any:
    count = builder.module.declare_intrinsic(f"llvm.ctpop.v{_LANES}i32", fnty=ir.FunctionType(_WORDS, [_WORDS]))
    return builder.add(sums, builder.call(count, [builder.xor(one, other)]))


# By distance and bits in a value: what each word adds to the sums, and the weight of those in the distance.
_STEPS: dict[tuple[str, int], tuple[Callable[..., Any], int]] = {
    ("hamming", 1): (_add_differing_bits, 1),
    ("l2", 16): (_add_half_products, -2),
    ("l1", 16): (_add_half_gaps, 1),
}
if MULTIPLIES_BYTES:
    _STEPS |= {("l2", 8): (_add_byte_products, -2), ("l1", 8): (_add_byte_gaps, 1)}
OPERATIONS = {key: number for number, key in enumerate(_STEPS)}


def _pointer(builder: Any, address: Any, words: Any, kind: Any) -> Any:
    """To a value that starts some words after an address."""
    return builder.bitcast(builder.gep(builder.inttoptr(address, _WORD.as_pointer()), [words]), kind.as_pointer())


def _repeated(builder: Any, word: Any, kind: Any = _WORDS) -> Any:
    first = builder.insert_element(kind(ir.Undefined), word, _WORD(0))
    return builder.shuffle_vector(first, first, kind(None))


def _write_tile(builder: Any, add: Callable[..., Any], weight: int, arguments: Any) -> None:
    """distance = the query's last word + the candidate's last word + weight x the sum over their other words."""
    queries, panel, words, out, stride = arguments
    index = words.type

    def operands(word: Any) -> list[tuple[Any, Any]]:
        """One word of the tile's candidates and of its query, for each vector of sums."""
        start = builder.mul(word, index(_PANEL))
        places = [builder.add(start, index(vector * _LANES)) for vector in range(_TILE_VECTORS)]
        candidates = [builder.load(_pointer(builder, panel, place, _WORDS), align=4) for place in places]
        places = [builder.add(builder.mul(words, index(row)), word) for row in range(_TILE_ROWS)]
        rows = [_repeated(builder, builder.load(_pointer(builder, queries, place, _WORD))) for place in places]
        return [(candidate, query) for query in rows for candidate in candidates]

    last = builder.sub(words, index(1))
    before = builder.block
    loop = builder.append_basic_block()
    after = builder.append_basic_block()
    builder.branch(loop)
    builder.position_at_end(loop)
    word = builder.phi(index)
    earlier = [builder.phi(_WORDS) for _ in range(_TILE_ROWS * _TILE_VECTORS)]
    sums = [add(builder, each, *pair) for each, pair in zip(earlier, operands(word), strict=True)]
    following = builder.add(word, index(1))
    for variable, value in zip([word, *earlier], [following, *sums], strict=True):
        variable.add_incoming(variable.type(None), before)
        variable.add_incoming(value, loop)
    builder.cbranch(builder.icmp_signed("<", following, last), loop, after)
    builder.position_at_end(after)
    for number, (total, terms) in enumerate(zip(sums, operands(last), strict=True)):
        row, vector = divmod(number, _TILE_VECTORS)
        distances = builder.add(builder.add(*terms), builder.mul(total, _WORDS([weight] * _LANES)))
        place = builder.add(builder.mul(stride, index(row)), index(vector * _LANES))
        builder.store(distances, _pointer(builder, out, place, _WORDS), align=4)


@intrinsic  # type: ignore[untyped-decorator]
def _tile(typing_context: Any, operation: Any, queries: Any, panel: Any, words: Any, out: Any, stride: Any) -> Any:
    """Write the distances of a tile. `queries`, `panel` and `out` are addresses."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        chosen, *others = arguments
        for key, (add, weight) in _STEPS.items():
            with builder.if_then(builder.icmp_signed("==", chosen, chosen.type(OPERATIONS[key]))):
                _write_tile(builder, add, weight, others)

    return types.void(*[types.intp] * 6), generate


@intrinsic  # type: ignore[untyped-decorator]
def _at_most(typing_context: Any, address: Any, start: Any, limit: Any) -> Any:
    """A bit for each of the 64 words from `start`, which is set if the word does not exceed the limit."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = ir.VectorType(_WORD, _PANEL)
        values = builder.load(_pointer(builder, arguments[0], arguments[1], kind), align=4)
        is_within = builder.icmp_signed("<=", values, _repeated(builder, arguments[2], kind))
        return builder.bitcast(is_within, ir.IntType(_PANEL))

    return types.int64(types.intp, types.intp, types.int32), generate


@intrinsic  # type: ignore[untyped-decorator]
def _count_bits(typing_context: Any, mask: Any) -> Any:
    return mask(mask), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@helper
def _aligned(words: int) -> Array:
    """Room that starts on a cache line, so that no vector lies across two."""
    room = np.empty(words + _CACHE_LINE, np.int32)
    start = -np.intp(room.ctypes.data) % _CACHE_LINE // room.itemsize
    return room[start : start + words]


@kernel((reads("int32", 2), reads("int32")))
def in_panels(table: Array, rows: Array) -> Array:
    """Some rows as (panel, word, row). The last row fills up the last panel."""
    count = (len(rows) + _PANEL - 1) // _PANEL
    words = table.shape[1]
    panels = _aligned(count * words * _PANEL).reshape(count, words, _PANEL)
    for index in range(count * _PANEL):
        values = table[rows[min(index, len(rows) - 1)]]
        panel = panels[index // _PANEL]
        for word in range(words):
            panel[word, index % _PANEL] = values[word]
    return panels


@helper
def _empty_strip(panels: Array) -> Array:
    return _aligned(_STRIP * len(panels) * _PANEL).reshape(_STRIP, len(panels) * _PANEL)


@helper
def _fill(operation: int, table: Array, rows: Array, panels: Array, candidates: int, strip: Array) -> None:
    """The distances from the first rows, as many as the strip holds, to all the candidates."""
    words = table.shape[1]
    count = min(len(rows), _STRIP)
    queries = np.empty((_STRIP, words), np.int32)
    for row in range(_STRIP):
        values = table[rows[min(row, count - 1)]]
        for word in range(words):
            queries[row, word] = values[word]
    for left in range(0, candidates, _TILE_COLUMNS):
        panel = panels[left // _PANEL, 0, left % _PANEL :].ctypes.data
        for top in range(0, count, _TILE_ROWS):
            _tile(operation, queries[top].ctypes.data, panel, words, strip[top, left:].ctypes.data, strip.shape[1])
    strip[:, candidates:] = FARTHEST


@helper
def _least(values: Array) -> int:
    least = values[0]
    for column in range(len(values)):
        least = min(least, values[column])
    return least


@helper
def _list_bits(mask: int, start: int, owner: int, listed: Array, length: int) -> int:
    """Append (owner, start + position) to `listed` for each bit that is set. Returns its new length."""
    while mask:
        below_lowest = (mask - 1) & ~mask
        listed[0, length] = owner
        listed[1, length] = start + _count_bits(below_lowest)
        length += 1
        mask &= mask - 1
    return length


_OPERANDS = ("intp", reads("int32", 2), reads("int32"), reads("int32", 3), "intp")


@kernel((*_OPERANDS, "boolean", reads("float64"), reads("int32"), reads("int32"), writes("int32", 2)))
def list_nearest(
    operation: int,
    table: Array,
    rows: Array,
    panels: Array,
    candidates: int,
    is_squared: bool,
    margins: Array,
    unknown: Array,
    skipped: Array,
    listed: Array,
) -> tuple[int, int]:
    """List (query, candidate) wherever the length between them is within the query's margin of its least.

    With a margin of 0, only the first such candidate is listed. The `unknown` candidates, whose words mean nothing,
    are always listed. A query's `skipped` candidate never is; -1 is none.
    It stops when `listed` might run over, and returns the number of queries that are done and of entries.
    """
    strip = _empty_strip(panels)
    length = 0
    for query in range(len(rows)):
        if length + candidates > listed.shape[1]:
            return query, length
        if query % _STRIP == 0:
            _fill(operation, table, rows[query:], panels, candidates, strip)
        values = strip[query % _STRIP]
        margin = margins[query]
        earlier = length
        for column in unknown:
            values[column] = FARTHEST
        if skipped[query] >= 0:
            values[skipped[query]] = FARTHEST
        least = _least(values)
        for column in unknown:
            if column != skipped[query]:
                values[column] = 0
        reach = 2 * np.sqrt(least) * margin + margin**2 if is_squared else margin
        limit = np.int32(min(least + reach, FARTHEST - 1))
        for start in range(0, candidates, _PANEL):
            length = _list_bits(_at_most(values.ctypes.data, start, limit), start, query, listed, length)
            if margin == 0 and length > earlier:
                length = earlier + 1
                break
    return len(rows), length


@kernel((*_OPERANDS, "boolean", reads("int32", 3), writes("int64", 3), writes("int32", 2)))
def count_below(
    operation: int,
    table: Array,
    rows: Array,
    panels: Array,
    candidates: int,
    is_exact: bool,
    bands: Array,
    counts: Array,
    listed: Array,
) -> tuple[int, int]:
    """For each (low, high) in a query's bands, add the number of its distances up to low, and of those up to high.

    Unless `is_exact`, those between the two are in doubt: they are not counted, but listed as (band, candidate).
    It stops when `listed` might run over, and returns the number of queries that are done and of entries.
    """
    strip = _empty_strip(panels)
    length = 0
    each = bands.shape[1]
    for query in range(len(rows)):
        if length + each * candidates > listed.shape[1]:
            return query, length
        if query % _STRIP == 0:
            _fill(operation, table, rows[query:], panels, candidates, strip)
        values = strip[query % _STRIP]
        least = _least(values)
        for band in range(each):
            low = bands[query, band, 0]
            high = bands[query, band, 1]
            if high < least:
                continue
            below = tied = 0
            for start in range(0, candidates, _PANEL):
                is_below = _at_most(values.ctypes.data, start, low)
                is_inside = _at_most(values.ctypes.data, start, high) & ~is_below
                below += _count_bits(is_below)
                if is_exact:
                    tied += _count_bits(is_inside)
                else:
                    length = _list_bits(is_inside, start, query * each + band, listed, length)
            counts[query, band, 0] += below
            counts[query, band, 1] += below + tied
    return len(rows), length
