"""A second look from further off. Close up, a dusty boulder looks like a bed of fines."""

from collections.abc import Callable

import cv2
import numpy as np

from edge.arrays import Image, Labels, Mask
from edge.vision.scene.glance import gaussian, shrink

_DISTANT_AREA_PX = 300_000
_LEAST_REDUCTION = 2
_GRID_SIDE = 96
_OPEN_SIDE = 16
_LEAST_SHARE = 0.04
_LEAST_OPEN = 0.6
_LEAST_RIM_STEEPNESS = 3


def with_boulders(
    image: Image, labels: Labels, region: Mask, outline: Callable[[Image], Labels]
) -> Labels:
    """`labels`, and the large rocks that a reduced copy shows where they leave wide ground open."""
    height, width = labels.shape
    reduction = np.sqrt(labels.size / _DISTANT_AREA_PX)
    if reduction < _LEAST_REDUCTION or not _has_open_ground(labels, region):
        return labels
    size = max(round(width / reduction), 2), max(round(height / reduction), 2)
    reduced = shrink(image, size)
    distant = outline(reduced)
    area = np.bincount(distant.ravel())
    open_area = np.bincount(distant.ravel(), (_resized(labels, size) == 0).ravel())
    is_missed = (area > _LEAST_SHARE * distant.size) & (open_area > _LEAST_OPEN * area)
    for label in np.flatnonzero(is_missed):
        is_missed[label] = label > 0 and _has_rim(reduced, distant == label)
    if not is_missed.any():
        return labels
    numbers = np.asarray(np.cumsum(is_missed) * is_missed, np.int32)
    boulders = _resized(numbers[distant], (width, height))
    # A stone that lies on a boulder keeps its outline.
    return np.where((boulders > 0) & (labels == 0), boulders + labels.max(), labels)


def _has_open_ground(labels: Labels, region: Mask) -> bool:
    step = round(np.sqrt(labels.size) / _GRID_SIDE)
    is_open = (labels[::step, ::step] == 0) & region[::step, ::step]
    around = cv2.blur(is_open * 1.0, (_OPEN_SIDE, _OPEN_SIDE), borderType=cv2.BORDER_CONSTANT)
    return bool(around.max() > 0.9)


def _has_rim(image: Image, rock: Mask) -> bool:
    """From afar a smooth bed of fines may be outlined too, but it has no edge to stand behind."""
    level = gaussian(np.log(image[..., 1] + np.float32(8)), 1.2)
    slope = cv2.dilate(np.hypot(*np.gradient(level)), np.ones((5, 5), np.uint8))
    rim = cv2.morphologyEx(rock.view(np.uint8), cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8)) > 0
    return bool(rim.any() and np.median(slope[rim]) > _LEAST_RIM_STEEPNESS * np.median(slope[rock]))


def _resized(labels: Labels, size: tuple[int, int]) -> Labels:
    exact = cv2.INTER_NEAREST_EXACT
    return np.asarray(cv2.resize(labels.astype(np.int32, copy=False), size, interpolation=exact))
