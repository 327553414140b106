"""Minimum cuts on a grid of 8-neighbours, by the algorithm of Boykov and Kolmogorov (IEEE TPAMI 2004)."""

import numpy as np

from visgauge._runtime.compiling import helper, kernel, writes
from visgauge.arrays import Array

# (down, across). Directions d and 7 - d are opposite.
DIRECTIONS = ((0, 1), (1, -1), (1, 0), (1, 1), (-1, -1), (-1, 0), (-1, 1), (0, -1))
_TERMINAL = 8
_ORPHAN = 9
_SOURCE = 1
_FREE = 0
_SINK = -1


class Grid:
    """`links[d]` joins each pixel to its neighbour in direction d, for the first four. Links off the grid must be 0.

    The flow is kept from one cut to the next, so a small change costs little. Kohli and Torr, IEEE TPAMI 2007.
    """

    def __init__(self, links: Array) -> None:
        height, width = links.shape[1:]
        # A margin of unlinked nodes spares every test for the edge.
        self._room = np.zeros((height + 2, width + 2, len(DIRECTIONS)), np.float32)
        for direction, (down, across) in enumerate(DIRECTIONS[:4]):
            self._room[1:-1, 1:-1, direction] = links[direction]
            self._room[1 + down :, 1 + across :, 7 - direction][:height, :width] = links[direction]
        self._steps = np.array([down * (width + 2) + across for down, across in DIRECTIONS])
        self._excess = np.zeros(self._room.shape[:2], np.float32)
        self._pulls = np.zeros((height, width), np.float32)

    def cut(self, pulls: Array) -> Array:
        """Whether each pixel ends with the source. `pulls` is its capacity from the source, less that to the sink."""
        self._excess[1:-1, 1:-1] += pulls - self._pulls
        self._pulls = pulls
        trees = np.zeros(self._excess.shape, np.int8)
        _flow(self._room.reshape(-1, len(DIRECTIONS)), self._excess.ravel(), self._steps, trees.ravel())
        return trees[1:-1, 1:-1] != _SINK


@kernel((writes("float32", 2), writes("float32"), writes("int64"), writes("int8")))
def _flow(room: Array, excess: Array, steps: Array, trees: Array) -> None:
    """Grow a tree from each terminal. Where they touch, push flow, and find new parents for the nodes it cuts off."""
    nodes = len(excess)
    parents = np.full(nodes, _TERMINAL, np.uint8)
    is_active = np.zeros(nodes, np.bool_)
    stamps = np.zeros(nodes, np.int32)
    depths = np.ones(nodes, np.int32)
    # Both are rings, and hold a node at most once.
    active = np.empty(nodes + 1, np.int32)
    orphans = np.empty(nodes + 1, np.int32)
    head = 0
    tail = 0
    time = 0
    for node in range(nodes):
        if excess[node] > 0:
            trees[node] = _SOURCE
        elif excess[node] < 0:
            trees[node] = _SINK
    for node in range(steps[3], nodes - steps[3]):
        differs = False
        for direction in range(8):
            differs |= trees[np.uint64(node + steps[direction])] != trees[node]
        if differs and trees[node] != _FREE:
            tail = _activate(node, active, is_active, tail)
    while head != tail:
        node = int(active[head])
        side = trees[node]
        bridge = -1
        for direction in range(8):
            if side == _FREE:
                break
            other = node + steps[direction]
            if _outward(room, side, node, other, direction) <= 0:
                continue
            if trees[other] == -side:
                bridge = direction
                break
            if trees[other] == _FREE:
                tail = _activate(other, active, is_active, tail)
            elif stamps[other] > stamps[node] or depths[other] <= depths[node]:
                continue
            trees[other] = side
            parents[other] = 7 - direction
            stamps[other] = stamps[node]
            depths[other] = depths[node] + 1
        if bridge < 0:
            is_active[node] = False
            head = _after(head, active)
            continue
        time += 1
        if side == _SINK:
            # Flow crosses the bridge from the source's end.
            node += steps[bridge]
            bridge = 7 - bridge
        first = 0
        last = _push(room, excess, steps, parents, orphans, node, bridge)
        while first != last:
            orphan = int(orphans[first])
            first = _after(first, orphans)
            if _adopt(room, steps, trees, parents, stamps, depths, orphan, time):
                continue
            side = trees[orphan]
            trees[orphan] = _FREE
            for direction in range(8):
                other = orphan + steps[direction]
                if trees[other] == side:
                    if _outward(room, side, other, orphan, 7 - direction) > 0:
                        tail = _activate(other, active, is_active, tail)
                    if parents[other] == 7 - direction:
                        parents[other] = _ORPHAN
                        orphans[last] = other
                        last = _after(last, orphans)


@helper
def _activate(node: int, active: Array, is_active: Array, tail: int) -> int:
    if is_active[node]:
        return tail
    is_active[node] = True
    active[tail] = node
    return _after(tail, active)


@helper
def _after(place: int, ring: Array) -> int:
    return place + 1 if place + 1 < len(ring) else 0


@helper
def _outward(room: Array, side: int, parent: int, child: int, direction: int) -> float:
    """The room on a tree's edge, in the direction that its flow takes."""
    if side == _SOURCE:
        return room[np.uint64(parent), np.uint64(direction)]
    return room[np.uint64(child), np.uint64(7 - direction)]


@helper
def _push(room: Array, excess: Array, steps: Array, parents: Array, orphans: Array, start: int, way: int) -> int:
    """Fill the path through the edge from `start`. Returns the number of orphans that this makes."""
    amount = room[start, way]
    count = 0
    ends = ((_SOURCE, start), (_SINK, start + steps[way]))
    for side, node in ends:
        while parents[node] != _TERMINAL:
            up = int(parents[node])
            amount = min(amount, _outward(room, side, node + steps[up], node, 7 - up))
            node += steps[up]
        amount = min(amount, abs(excess[node]))
    room[start, way] -= amount
    room[start + steps[way], 7 - way] += amount
    for side, node in ends:
        signed = amount if side == _SOURCE else -amount
        while parents[node] != _TERMINAL:
            up = int(parents[node])
            parent = node + steps[up]
            room[parent, 7 - up] -= signed
            room[node, up] += signed
            if _outward(room, side, parent, node, 7 - up) <= 0:
                parents[node] = _ORPHAN
                orphans[count] = node
                count += 1
            node = parent
        excess[node] -= signed
        if excess[node] == 0:
            parents[node] = _ORPHAN
            orphans[count] = node
            count += 1
    return count


@helper
def _adopt(
    room: Array, steps: Array, trees: Array, parents: Array, stamps: Array, depths: Array, orphan: int, time: int
) -> bool:
    """Give an orphan the neighbour nearest to its terminal. Depths found at this `time` need no second walk."""
    side = trees[orphan]
    best = _ORPHAN
    least = 2**30
    for direction in range(8):
        other = orphan + steps[direction]
        if trees[other] != side or _outward(room, side, other, orphan, 7 - direction) <= 0:
            continue
        node = other
        depth = 0
        while stamps[np.uint64(node)] != time and parents[np.uint64(node)] < _TERMINAL:
            node = node + steps[parents[np.uint64(node)]]
            depth = depth + 1
        if parents[node] == _ORPHAN:
            continue
        if stamps[node] != time:
            stamps[node] = time
            depths[node] = 1
        depth += depths[node]
        if depth < least:
            best = direction
            least = depth
        while stamps[np.uint64(other)] != time:
            stamps[np.uint64(other)] = time
            depths[np.uint64(other)] = depth
            other = other + steps[parents[np.uint64(other)]]
            depth = depth - 1
    if best != _ORPHAN:
        parents[orphan] = best
        stamps[orphan] = time
        depths[orphan] = least + 1
    return best != _ORPHAN
