"""Merge basins into a binary tree of regions, weakest border first (average linkage)."""

import heapq
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.arrays import Doubles, Floats, Labels
from edge.jit import kernel

BORDER_SUMS = 4
LENGTH, STRENGTH, FAINT, WEAK = range(BORDER_SUMS)
_FAINT_BELOW, _WEAK_BELOW = 0.25, 0.55


class Tree(NamedTuple):
    """Nodes below `leaves` are basins. Node `leaves + k` joins the two in children[k]."""

    cells: Labels
    leaves: int
    children: NDArray[np.int32]
    seam: Doubles
    """(nodes, BORDER_SUMS) along the border that each merge removed; zeros for a leaf."""
    outline: Doubles
    """(nodes, BORDER_SUMS) along each node's border with other regions."""


def region_tree(cells: Labels, leaves: int, boundary: Floats) -> Tree:
    ends, sums = _borders(cells, leaves, boundary)
    return Tree(cells, leaves, *_merge(leaves, ends, sums))


@kernel
def sum_upwards(children: NDArray[np.int32], leaf_values: Doubles) -> Doubles:
    """(nodes, k) totals from (leaves, k) values."""
    leaves, width = leaf_values.shape
    totals = np.empty((leaves + len(children), width))
    totals[:leaves] = leaf_values
    for k in range(len(children)):
        for j in range(width):
            totals[leaves + k, j] = totals[children[k, 0], j] + totals[children[k, 1], j]
    return totals


@kernel
def _borders(cells: Labels, leaves: int, boundary: Floats) -> tuple[NDArray[np.int32], Doubles]:
    """The pairs of basins that touch, and the sums along each pair's border."""
    rows, cols = cells.shape
    most = 3 * leaves  # the graph is planar
    ends, sums = np.empty((most, 2), np.int32), np.zeros((most, BORDER_SUMS))
    # Each border is listed under its later basin, whose list stays short even beside a huge one.
    first, following = np.full(leaves, -1, np.int32), np.empty(most, np.int32)
    count = 0
    for row in range(rows):
        for col in range(cols):
            for y, x in ((row, min(col + 1, cols - 1)), (min(row + 1, rows - 1), col)):
                if cells[y, x] == cells[row, col]:
                    continue
                low, high = min(cells[y, x], cells[row, col]), max(cells[y, x], cells[row, col])
                border = first[high]
                while border >= 0 and ends[border, 0] != low:
                    border = following[border]
                if border < 0:
                    border, count = count, count + 1
                    ends[border, 0], ends[border, 1] = low, high
                    following[border], first[high] = first[high], border
                strength = min(max(boundary[y, x], boundary[row, col]), 1.1)
                sums[border, LENGTH] += 1
                sums[border, STRENGTH] += strength
                sums[border, FAINT] += strength < _FAINT_BELOW
                sums[border, WEAK] += strength < _WEAK_BELOW
    return ends[:count], sums[:count]


@kernel
def _merge(
    leaves: int, ends: NDArray[np.int32], sums: Doubles
) -> tuple[NDArray[np.int32], Doubles, Doubles]:
    """The region with fewer borders hands them to the other, which keeps the work near linear."""
    children = np.empty((leaves - 1, 2), np.int32)
    seam, outline = np.zeros((2 * leaves - 1, BORDER_SUMS)), np.zeros((2 * leaves - 1, BORDER_SUMS))
    # Slot 2 * border + side links the borders of the region at that side.
    first, following = np.full(leaves, -1), np.empty(2 * len(ends), np.int64)
    degree, node_of = np.zeros(leaves, np.int64), np.arange(leaves)
    between = {}
    for border in range(len(ends)):
        between[_pair(ends[border, 0], ends[border, 1])] = border
        for side in range(2):
            region = ends[border, side]
            following[2 * border + side], first[region] = first[region], 2 * border + side
            degree[region] += 1
            for j in range(BORDER_SUMS):
                outline[region, j] += sums[border, j]
    gone = np.zeros(len(ends), np.bool_)
    queue = [_rank(sums, border) for border in range(len(ends))]
    heapq.heapify(queue)
    node = leaves
    while node < 2 * leaves - 1:
        rank = heapq.heappop(queue)
        border = rank & 0xFFFFFFFF
        if gone[border] or rank != _rank(sums, border):
            continue
        gone[border] = True
        kept, lost = ends[border, 0], ends[border, 1]
        if degree[kept] < degree[lost]:
            kept, lost = lost, kept
        a, b = node_of[kept], node_of[lost]
        children[node - leaves, 0], children[node - leaves, 1] = a, b
        for j in range(BORDER_SUMS):
            seam[node, j] = sums[border, j]
            outline[node, j] = outline[a, j] + outline[b, j] - 2 * sums[border, j]
        node_of[kept], node = node, node + 1
        slot = first[lost]
        while slot >= 0:
            border, side, after = slot // 2, slot % 2, following[slot]
            if not gone[border]:
                pair = _pair(kept, ends[border, 1 - side])
                if pair in between:
                    twin, gone[border] = between[pair], True
                    for j in range(BORDER_SUMS):
                        sums[twin, j] += sums[border, j]
                    heapq.heappush(queue, _rank(sums, twin))
                else:
                    between[pair], ends[border, side] = border, kept
                    following[slot], first[kept] = first[kept], slot
                    degree[kept] += 1
            slot = after
    return children, seam, outline


@kernel
def _pair(a: int, b: int) -> int:
    return int(min(a, b)) * 1_000_000_007 + int(max(a, b))


@kernel
def _rank(sums: Doubles, border: int) -> int:
    """Mean strength in the high bits and the border's number in the low ones."""
    return (int(sums[border, STRENGTH] / sums[border, LENGTH] * 2**24) << 32) + border
