"""Cut a boundary map into basins, each smaller than a rock or equal to one."""

import numpy as np

from edge.arrays import Floats, Labels
from edge.jit import kernel

_FLOOR = 0.05  # lower ridges are noise, and would only multiply the basins


@kernel
def _root(parent: Labels, node: int) -> int:
    while parent[node] != node:
        parent[node] = parent[parent[node]]
        node = parent[node]
    return node


@kernel
def basins(boundary: Floats) -> tuple[Labels, int]:
    """Each cell's basin, counted from 0, and the number of basins.

    Every cell drains to its lowest neighbour; touching cells on the floor are one pool.
    """
    rows, cols = boundary.shape
    level = boundary.ravel()
    parent = np.empty(level.size, np.int32)
    for row in range(rows):
        for col in range(cols):
            cell = row * cols + col
            up, left = cell - cols * (row > 0), cell - (col > 0)
            lowest = cell
            if level[cell] > _FLOOR:
                for other in (up, left, cell + (col < cols - 1), cell + cols * (row < rows - 1)):
                    if level[other] < level[lowest]:
                        lowest = other
                parent[cell] = lowest
                continue
            parent[cell] = cell
            if level[left] <= _FLOOR:
                parent[cell] = _root(parent, left)
            if level[up] <= _FLOOR:
                parent[parent[cell]] = _root(parent, up)
    labels = np.empty(level.size, np.int32)
    count = 0
    for cell in range(level.size):
        if parent[cell] == cell:
            labels[cell] = count
            count += 1
    for cell in range(level.size):
        labels[cell] = labels[_root(parent, cell)]
    return labels.reshape(rows, cols), count
