"""What the context net and the SVM should say at each cell of a labelled picture."""

import cv2
import numpy as np

from edge.arrays import Floats, Labels, Mask
from edge.jit import kernel
from edge.training.picture import IGNORE
from edge.vision.context import TYPICAL_RADIUS_CELLS


def outline_mask(labels: Labels) -> Mask:
    """The pixels on both sides of each change of label."""
    plain = labels.astype(np.uint16)
    cross = cv2.getStructuringElement(cv2.MORPH_CROSS, (3, 3))
    return np.asarray(cv2.morphologyEx(plain, cv2.MORPH_GRADIENT, cross) > 0)


def cell_targets(labels: Labels) -> Floats:
    """(6, height / 2, width / 2): the five context maps, then 1 where they are known."""
    labels = np.ascontiguousarray(labels[: labels.shape[0] // 2 * 2, : labels.shape[1] // 2 * 2])
    size = (labels.shape[1] // 2, labels.shape[0] // 2)

    def share(mask: Mask) -> Floats:
        return np.asarray(cv2.resize(mask.astype(np.float32), size, interpolation=cv2.INTER_AREA))

    ignored = cv2.dilate((labels == IGNORE).view(np.uint8), np.ones((3, 3), np.uint8))
    targets = np.empty((6, size[1], size[0]), np.float32)
    # A line that falls between two cells marks both in full.
    targets[0] = np.minimum(2 * share(outline_mask(labels)), 1)
    targets[1] = share((labels > 0) & (labels != IGNORE))
    targets[2:5] = _shape_targets(np.ascontiguousarray(labels[::2, ::2]))
    targets[5] = share(ignored == 0) == 1
    return targets


@kernel
def _shape_targets(cells: Labels) -> Floats:
    """Each cell's way to its rock's centre, in radii, and the log of that radius."""
    rows, cols = cells.shape
    sums = np.zeros((np.where(cells == IGNORE, 0, cells).max() + 1, 3))
    for row in range(rows):
        for col in range(cols):
            if 0 < cells[row, col] < IGNORE:
                sums[cells[row, col], 0] += 1
                sums[cells[row, col], 1] += col
                sums[cells[row, col], 2] += row
    radius = np.sqrt(np.maximum(sums[:, 0], 1) / np.pi)
    log_radius = np.log(radius / TYPICAL_RADIUS_CELLS)
    out = np.zeros((3, rows, cols), np.float32)
    for row in range(rows):
        for col in range(cols):
            k = cells[row, col]
            if 0 < k < IGNORE:
                out[0, row, col] = (sums[k, 1] / sums[k, 0] - col) / radius[k]
                out[1, row, col] = (sums[k, 2] / sums[k, 0] - row) / radius[k]
                out[2, row, col] = log_radius[k]
    return out
