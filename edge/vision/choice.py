"""Pick the best set of disjoint regions from the tree, and paint it at the picture's size."""

import numpy as np
from numpy.typing import NDArray

from edge.arrays import Doubles, Labels, Mask
from edge.jit import kernel


@kernel
def best_regions(children: NDArray[np.int32], worth: Doubles) -> Labels:
    """Each leaf's fragment, from 1, or 0: the disjoint nodes of greatest total worth."""
    leaves = len(children) + 1
    best, taken = np.maximum(worth, 0), worth > 0
    for k in range(len(children)):
        parts = best[children[k, 0]] + best[children[k, 1]]
        if parts >= best[leaves + k]:
            best[leaves + k], taken[leaves + k] = parts, False
    fragment = np.zeros(len(worth), np.int32)
    count = 0
    for node in range(len(worth) - 1, -1, -1):
        if taken[node] and fragment[node] == 0:
            count += 1
            fragment[node] = count
        if node >= leaves:
            for child in children[node - leaves]:
                fragment[child] = fragment[node]
    return fragment[:leaves]


@kernel
def trim(cells: Labels, gap: Mask, unlike_rock: Mask) -> None:
    """Eat into each fragment from its rim, through gaps and fines, so that no holes appear.

    A fragment that is largely unlike rock was chosen in spite of that, and loses only its gaps.
    """
    rows, cols = cells.shape
    votes = np.zeros(cells.max() + 1, np.int32)
    for y in range(rows):
        for x in range(cols):
            votes[cells[y, x]] += -1 if unlike_rock[y, x] else 1
    loose = np.empty(cells.shape, np.bool_)
    stack, reached = np.empty(cells.size, np.int32), np.zeros(cells.shape, np.bool_)
    count = 0
    for y in range(rows):
        for x in range(cols):
            label = cells[y, x]
            loose[y, x] = label > 0 and (unlike_rock[y, x] if votes[label] > 0 else gap[y, x])
            if loose[y, x]:
                for row, col in _neighbours(y, x, rows, cols):
                    reached[y, x] |= cells[row, col] != label
                stack[count] = y * cols + x
                count += reached[y, x]
    while count:
        count -= 1
        y, x = divmod(stack[count], cols)
        cells[y, x] = 0
        for row, col in _neighbours(y, x, rows, cols):
            if loose[row, col] and not reached[row, col]:
                reached[row, col], stack[count] = True, row * cols + col
                count += 1


@kernel
def _neighbours(y: int, x: int, rows: int, cols: int) -> tuple[tuple[int, int], ...]:
    up, left = max(y - 1, 0), max(x - 1, 0)
    return (up, x), (min(y + 1, rows - 1), x), (y, left), (y, min(x + 1, cols - 1))


@kernel
def to_pixels(cells: Labels, height: int, width: int) -> Labels:
    """Double the grid. A corner goes to the label on both its sides, which smooths the steps."""
    rows, cols = cells.shape
    labels = np.empty((2 * rows, 2 * cols), np.int32)
    for y in range(2 * rows):
        line = cells[y // 2]
        beside = cells[min(max(y // 2 + 2 * (y % 2) - 1, 0), rows - 1)]
        for col in range(cols):
            left, right = line[max(col - 1, 0)], line[min(col + 1, cols - 1)]
            labels[y, 2 * col] = left if left == beside[col] else line[col]
            labels[y, 2 * col + 1] = right if right == beside[col] else line[col]
    return np.ascontiguousarray(labels[:height, :width])
