"""Compressed Haar features: sparse random sums of boxes, read from integral images.

After Bull, Gao and Antolovich, VISAPP 2014, doi:10.5220/0004743203940401.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from edge.arrays import Floats, Mask
from edge.jit import kernel
from edge.vision.tiles import Tile

Channels = NDArray[np.uint8]
"""(channels, rows, cols). Bytes keep the integral images exact."""

LONGEST_REACH = 64


class Box(NamedTuple):
    """Rows top to bottom and columns left to right, ends included, relative to the pixel."""

    channel: int
    top: int
    left: int
    bottom: int
    right: int
    weight: float


Feature = tuple[Box, ...]


@dataclass(frozen=True)
class Bank:
    features: tuple[Feature, ...]

    def __post_init__(self) -> None:
        if not self.features or not all(self.features):
            raise ValueError("a bank needs features, and each feature a box")
        for box in self.boxes:
            ordered = box.channel >= 0 and box.top <= box.bottom and box.left <= box.right
            if not ordered or max(map(abs, box[1:5])) > LONGEST_REACH:
                raise ValueError(f"{box} is empty or too far from its pixel")

    @property
    def boxes(self) -> list[Box]:
        return [box for feature in self.features for box in feature]


def random_feature(rng: Generator, channel: int, patch: int, boxes: tuple[int, int]) -> Feature:
    """Between boxes[0] and boxes[1] boxes anywhere in the patch, weighted +-1 / sqrt(count)."""
    count = int(rng.integers(boxes[0], boxes[1] + 1))
    corners = np.sort(rng.integers(patch, size=(count, 2, 2)), axis=1) - patch // 2
    weights = rng.choice([-1, 1], count) / np.sqrt(count)
    return tuple(
        Box(channel, top, left, bottom, right, weight)
        for ((top, left), (bottom, right)), weight in zip(
            corners.tolist(), weights.tolist(), strict=True
        )
    )


def square(channel: int, reach: int) -> Feature:
    return (Box(channel, -reach, -reach, reach, reach, 1.0),)


def two_rectangles(channel: int, reach: int) -> tuple[Feature, Feature]:
    """Left half less right half, and top half less bottom half."""
    r = reach
    return (
        (Box(channel, -r, -r, r, -1, 1.0), Box(channel, -r, 1, r, r, -1.0)),
        (Box(channel, -r, -r, -1, r, 1.0), Box(channel, 1, -r, r, r, -1.0)),
    )


class Sampler:
    """A bank laid out for the kernel."""

    def __init__(self, bank: Bank) -> None:
        self._count = len(bank.features)
        self._boxes = np.array(
            [(k, *box[:5]) for k, feature in enumerate(bank.features) for box in feature], np.int64
        )
        self._weights = np.array([box.weight for box in bank.boxes], np.float32)

    def __call__(self, channels: Channels, wanted: Mask, tile: Tile) -> Floats:
        """(wanted pixels of the tile in row order, features). Beyond the frame its edge repeats."""
        if self._boxes[:, 1].max() >= len(channels) or wanted.shape != channels.shape[1:]:
            raise ValueError("the channels do not fit the bank or the mask")
        part = np.ascontiguousarray(wanted[tile])
        reach = int(np.abs(self._boxes[:, 2:]).max())
        top, left = tile[0].start - reach, tile[1].start - reach
        sums = _integrals(channels, top, left, len(part) + 2 * reach, part.shape[1] + 2 * reach)
        return _features(sums, reach, part, self._boxes, self._weights, self._count)


@kernel
def _integrals(channels: Channels, top: int, left: int, rows: int, cols: int) -> NDArray[np.int32]:
    count, height, width = channels.shape
    sums = np.zeros((count, rows + 1, cols + 1), np.int32)
    for k in range(count):
        for row in range(rows):
            line = channels[k, min(max(top + row, 0), height - 1)]
            above, here = sums[k, row, 1:], sums[k, row + 1, 1:]
            run = 0
            for col in range(cols):
                run += line[min(max(left + col, 0), width - 1)]
                here[col] = above[col] + run
    return sums


@kernel
def _features(
    sums: NDArray[np.int32],
    reach: int,
    wanted: Mask,
    boxes: NDArray[np.int64],
    weights: Floats,
    count: int,
) -> Floats:
    rows, cols = wanted.shape
    out = np.empty((wanted.sum(), count), np.float32)
    # Whole rows vectorise, which is quicker than visiting only the wanted pixels.
    line = np.empty((count, cols), np.float32)
    filled = 0
    for row in range(rows):
        if not wanted[row].any():
            continue
        line[:] = 0
        for b in range(len(boxes)):
            feature, channel, top, left, bottom, right = boxes[b]
            upper, lower = sums[channel, row + reach + top], sums[channel, row + reach + bottom + 1]
            upper_left, upper_right = upper[reach + left :], upper[reach + right + 1 :]
            lower_left, lower_right = lower[reach + left :], lower[reach + right + 1 :]
            total, weight = line[feature], weights[b]
            for x in range(cols):
                box = np.int32(lower_right[x] - lower_left[x] - upper_right[x] + upper_left[x])
                total[x] += weight * np.float32(box)
        for x in range(cols):
            if wanted[row, x]:
                for feature in range(count):
                    out[filled, feature] = line[feature, x]
                filled += 1
    return out
