"""The place and size of every outlined fragment."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.arrays import Doubles, Labels, Mask
from edge.jit import kernel
from edge.sizing.geometry import Geometry

# Outlines can stop this short of the frame although the rock goes on.
_EDGE_MARGIN_PX = 2
# The longer the cut against the visible area, the more of the rock is missing. The gain was fitted
# on windows of labelled photos. A rock that only grazes the edge is left as it is, so a small shift
# of the frame cannot make the curve jump.
_CUT_GAIN = 0.13


@dataclass(frozen=True)
class Fragments:
    """A table with one row per fragment, in the order of the labels."""

    label: NDArray[np.intp]
    centre_px: Doubles
    """(n, 2): x and y."""
    area_px: Doubles
    size_px: Doubles
    """Minor axis of the visible part's moment ellipse."""
    cut: Mask
    """True where the frame, the region's edge or an excluded area cuts the fragment."""
    area_mm2: Doubles | None
    size_mm: Doubles | None
    """With the missing part of a cut fragment allowed for, and no site correction."""

    @classmethod
    def none(cls) -> "Fragments":
        empty = np.empty(0)
        return cls(empty.astype(np.intp), np.empty((0, 2)), empty, empty, empty > 0, None, None)

    def __len__(self) -> int:
        return len(self.label)


@dataclass(frozen=True)
class Outlines:
    """What is left of the labels, their table, and its sizes and areas in the view's unit."""

    labels: Labels
    fragments: Fragments
    size: Doubles
    area: Doubles


def size_outlines(labels: Labels, region: Mask, objects: Mask, geometry: Geometry) -> Outlines:
    """Measure the labels inside `region` and outside the scale `objects`."""
    kept = np.empty(labels.shape, np.int32)
    sums = np.zeros((int(labels.max()) + 1, 7))
    _sum_moments(np.ascontiguousarray(labels, np.int32), region, objects, kept, sums)
    # A label that lay mostly on a scale object was that object, and its rim is no rock either.
    rock = sums[:, 0] > sums[:, 6]
    if (sums[~rock, 0] > 0).any():
        _keep_only(rock, kept)
    label = np.flatnonzero(rock)
    area_px = sums[label, 0]
    x, y, xx, xy, yy = (sums[label, 1:6] / area_px[:, None]).T
    # A pixel is a unit square, whose own variance is 1/12.
    covariance = np.array([[xx - x * x, xy - x * y], [xy - x * y, yy - y * y]]).T + np.eye(2) / 12
    centre_px = np.column_stack([x, y])
    size_px = _axes(covariance)[0]

    to_mm = geometry.to_mm(centre_px)
    minor, major = _axes(to_mm @ covariance @ to_mm.transpose(0, 2, 1))
    chord_px = _edge_contact(kept, region, len(sums))[label]
    size = np.minimum(minor * (1 + _CUT_GAIN * (chord_px / np.sqrt(area_px)) ** 3), major)
    area = area_px * np.linalg.det(to_mm)
    in_mm = (area, size) if geometry.view.scale else (None, None)
    table = Fragments(label, centre_px, area_px, size_px, chord_px > 0, *in_mm)
    return Outlines(kept, table, size, area)


def _axes(covariance: Doubles) -> tuple[Doubles, Doubles]:
    """Minor and major axes of the ellipses with these (n, 2, 2) covariances."""
    xx, xy, yy = covariance[:, 0, 0], covariance[:, 0, 1], covariance[:, 1, 1]
    mean, half_gap = (xx + yy) / 2, np.hypot((xx - yy) / 2, xy)
    return 4 * np.sqrt(np.maximum(mean - half_gap, 0)), 4 * np.sqrt(mean + half_gap)


def _edge_contact(labels: Labels, region: Mask, count: int) -> Doubles:
    """For each label, the length in pixels that it shares with the region's edge."""
    square = np.ones((2 * _EDGE_MARGIN_PX + 1,) * 2, np.uint8)
    inner = cv2.erode(region.view(np.uint8), square, borderValue=(0,))
    contact = np.zeros(count)
    for contour in cv2.findContours(inner, cv2.RETR_LIST, cv2.CHAIN_APPROX_NONE)[0]:
        points = np.asarray(contour, np.intp).reshape(-1, 2)
        steps = np.hypot(*(points - np.roll(points, 1, axis=0)).T)
        contact += np.bincount(labels[points[:, 1], points[:, 0]], steps, count)
    return contact


@kernel
def _sum_moments(labels: Labels, region: Mask, objects: Mask, kept: Labels, sums: Doubles) -> None:
    """Per label: sums of 1, x, y, xx, xy and yy, then the area on objects. Works run by run."""
    height, width = labels.shape
    row = np.empty(width, np.int32)
    for y in range(height):
        for x in range(width):
            label = labels[y, x] * region[y, x]
            row[x] = -label if objects[y, x] else label
            kept[y, x] = max(row[x], 0)
        start = 0
        for x in range(1, width + 1):
            if x < width and row[x] == row[start]:
                continue
            label, n, middle = row[start], x - start, (start + x - 1) / 2
            start = x
            if label < 0:
                sums[-label, 6] += n
            elif label > 0:
                sums[label, 0] += n
                sums[label, 1] += n * middle
                sums[label, 2] += n * y
                sums[label, 3] += n * (middle * middle + (n * n - 1) / 12)
                sums[label, 4] += n * middle * y
                sums[label, 5] += n * y * y


@kernel
def _keep_only(wanted: Mask, labels: Labels) -> None:
    for y in range(labels.shape[0]):
        for x in range(labels.shape[1]):
            labels[y, x] *= wanted[labels[y, x]]
