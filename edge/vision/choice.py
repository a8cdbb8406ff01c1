"""Pick the best set of disjoint regions from the tree, and paint it at the picture's size."""

import numpy as np
from numpy.typing import NDArray

from edge.arrays import Doubles, Labels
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
