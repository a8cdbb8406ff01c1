"""A picture as the context net sees it: free of exposure, lamp fall-off and haze.

Everything up to the final labels works on a grid of cells of 2 x 2 pixels.
"""

from typing import cast

import cv2
import numpy as np

from edge.arrays import Floats, Image
from edge.jit import kernel

PLANES = 6
_LOG = np.log(np.arange(256, dtype=np.float32) + 6)  # the offset keeps noise in blacks small
_BLOCK_CELLS = 8
_SURROUND_SIGMA_BLOCKS = 4.0
_SPREAD_FLOOR = 0.05  # so that a flat wall's noise is not stretched into texture
_COLOUR_GAIN = 6.0


def normalised_planes(image: Image) -> Floats:
    """(6, ceil(height / 2), ceil(width / 2)): the four pixels of each cell, then its colour.

    Brightness is log intensity less its local mean, over its local spread. Colour is log blue
    and log red against green, less their local means, so a grey picture gives zeros.
    """
    planes, blocks = _log_planes(image, _LOG)
    blurred = cv2.GaussianBlur(blocks, (0, 0), _SURROUND_SIGMA_BLOCKS)
    _normalise(planes, cast(Floats, blurred))
    return planes


def mirrored_planes(planes: Floats) -> Floats:
    return planes[[1, 0, 3, 2, 4, 5], :, ::-1]


@kernel
def _log_planes(image: Image, log: Floats) -> tuple[Floats, Floats]:
    """The raw planes, and each block's mean of brightness, its square and the two colours."""
    height, width = image.shape[:2]
    rows, cols = (height + 1) // 2, (width + 1) // 2
    planes = np.empty((PLANES, rows, cols), np.float32)
    blocks = np.zeros((-(-rows // _BLOCK_CELLS), -(-cols // _BLOCK_CELLS), 5), np.float32)
    for row in range(rows):
        for col in range(cols):
            blue = green = red = 0
            total = squares = np.float32(0)
            for corner in range(4):
                y, x = min(2 * row + corner // 2, height - 1), min(2 * col + corner % 2, width - 1)
                b, g, r = int(image[y, x, 0]), int(image[y, x, 1]), int(image[y, x, 2])
                value = log[(b + 2 * g + r + 2) >> 2]
                planes[corner, row, col] = value
                total += value
                squares += value * value
                blue, green, red = blue + b, green + g, red + r
            planes[4, row, col] = log[blue >> 2] - log[green >> 2]
            planes[5, row, col] = log[red >> 2] - log[green >> 2]
            y, x = row // _BLOCK_CELLS, col // _BLOCK_CELLS
            blocks[y, x, 0] += total / 4
            blocks[y, x, 1] += squares / 4
            blocks[y, x, 2] += planes[4, row, col]
            blocks[y, x, 3] += planes[5, row, col]
            blocks[y, x, 4] += 1
    return planes, (blocks[:, :, :4] / blocks[:, :, 4:]).astype(np.float32)


@kernel
def _normalise(planes: Floats, surround: Floats) -> None:
    """Apply the block statistics in place, interpolated between block centres."""
    rows, cols = planes.shape[1:]
    stats = surround.copy()
    variance = np.maximum(surround[:, :, 1] - surround[:, :, 0] ** 2, 0)
    stats[:, :, 1] = 1 / (np.sqrt(variance) + _SPREAD_FLOOR)
    wide = np.empty((4, len(stats), cols), np.float32)
    centres = (np.arange(stats.shape[1]) + 0.5) * _BLOCK_CELLS - 0.5
    for k in range(4):
        for y in range(len(stats)):
            wide[k, y] = np.interp(np.arange(cols), centres, stats[y, :, k])
    line = np.empty((4, cols), np.float32)
    for row in range(rows):
        place = max((row + 0.5) / _BLOCK_CELLS - 0.5, 0.0)
        upper, lower = int(place), min(int(place) + 1, len(stats) - 1)
        share = np.float32(place - upper)
        for k in range(4):
            for col in range(cols):
                line[k, col] = (
                    wide[k, upper, col] + (wide[k, lower, col] - wide[k, upper, col]) * share
                )
        for k in range(4):
            for col in range(cols):
                planes[k, row, col] = (planes[k, row, col] - line[0, col]) * line[1, col]
        for k in range(4, PLANES):
            for col in range(cols):
                planes[k, row, col] = (planes[k, row, col] - line[k - 2, col]) * _COLOUR_GAIN
