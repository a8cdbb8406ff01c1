"""The reduced copy of a frame's region on which it is judged, whatever the camera's resolution."""

from dataclasses import dataclass
from typing import TypeVar, cast

import cv2
import numpy as np

from edge.arrays import Floats, Image, Mask

CELL_PX = 32
_AREA_PX = 512 * 384
_MOST_CELLS_ALONG = 64
_LEAST_INSIDE = 0.9

Pixels = TypeVar("Pixels", Image, Floats)


@dataclass(frozen=True)
class Glance:
    colour: Image
    """The box round the region, a whole number of cells high and wide."""
    grey: Floats
    inside: Mask
    """The cells that lie in the region. There is at least one."""
    box: tuple[int, int, int, int]
    """Left, top, width and height in the frame."""

    @classmethod
    def of(cls, image: Image, region: Mask | None = None) -> "Glance":
        """`region` must not be empty. Without one, the whole picture counts."""
        marked = np.ones((1, 1), np.uint8) if region is None else region.view(np.uint8)
        whole = 0, 0, image.shape[1], image.shape[0]
        left, top, width, height = whole if region is None else cv2.boundingRect(marked)
        window = np.s_[top : top + height, left : left + width]
        zoom = min(np.sqrt(_AREA_PX / (width * height)), 1)
        cols, rows = (
            int(np.clip(side * zoom // CELL_PX, 1, _MOST_CELLS_ALONG)) for side in (width, height)
        )
        colour = shrink(image[window], (cols * CELL_PX, rows * CELL_PX))
        sample = cv2.resize(marked[window], (8 * cols, 8 * rows), interpolation=cv2.INTER_NEAREST)
        share = sample.reshape(rows, 8, cols, 8).mean(axis=(1, 3))
        grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY).astype(np.float32)
        return cls(colour, grey, share >= _LEAST_INSIDE * share.max(), (left, top, width, height))

    def cell_means(self, values: Floats) -> Floats:
        return shrink(values, (self.inside.shape[1], self.inside.shape[0]))

    def pixels(self, cells: Mask) -> Mask:
        """A map of cells at this copy's size."""
        return cells.repeat(CELL_PX, 0).repeat(CELL_PX, 1)

    def in_frame(self, cells: Mask, shape: tuple[int, ...]) -> Mask:
        """A map of cells at the size of the frame."""
        left, top, width, height = self.box
        mask = np.zeros(shape[:2], np.uint8)
        mask[top : top + height, left : left + width] = cv2.resize(
            cells.view(np.uint8), (width, height), interpolation=cv2.INTER_NEAREST
        )
        return mask.view(np.bool_)


def shrink(picture: Pixels, size: tuple[int, int]) -> Pixels:
    """Average down to (width, height). Exact halving comes first, as OpenCV does that quickly."""
    while picture.shape[1] >= 2 * size[0] and picture.shape[0] >= 2 * size[1]:
        height, width = picture.shape[0] // 2, picture.shape[1] // 2
        even = picture[: 2 * height, : 2 * width]
        picture = np.asarray(cv2.resize(even, (width, height), interpolation=cv2.INTER_AREA))
    return np.asarray(cv2.resize(picture, size, interpolation=cv2.INTER_AREA))


def smooth(values: Floats, side: int) -> Floats:
    """The mean over a square of `side` pixels."""
    return cast(Floats, cv2.blur(values, (side, side)))


def gaussian(values: Floats, sigma_px: float) -> Floats:
    return cast(Floats, cv2.GaussianBlur(values, (0, 0), sigma_px))
