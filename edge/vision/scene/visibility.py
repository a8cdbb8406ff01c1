"""Physical measures of how well the camera sees: light, clipping, focus and contrast."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge.arrays import Floats, Mask
from edge.vision.scene.glance import Glance, gaussian, smooth

_BLACK, _WHITE = 9, 248
_FINE_SIGMA_PX, _COARSE_SIGMA_PX = 0.8, 2.0
_DIRECTIONS = (0, 1), (1, 0), (1, 1), (1, -1)


@dataclass(frozen=True)
class Visibility:
    lit: Mask
    """The region's cells that are not black."""
    black_share: float
    bright_level: float
    """The grey level that a tenth of the region exceeds."""
    burnt_share: float
    blur_px: float
    """The standard deviation of the blur in its worst direction, in pixels of the glance."""
    contrast: float
    """How much darker than their surroundings the crevices are, as a share."""


def visibility(glance: Glance) -> Visibility:
    grey, inside = glance.grey, glance.inside
    lit = inside & (glance.cell_means(grey) > _BLACK)
    judged = lit if lit.any() else inside
    sample = grey[::2, ::2][glance.pixels(inside)[::2, ::2]]
    fine = gaussian(grey, _FINE_SIGMA_PX)
    return Visibility(
        lit=lit,
        black_share=1 - float(lit.sum() / inside.sum()),
        bright_level=float(np.percentile(sample, 90)),
        burnt_share=float((sample >= _WHITE).mean()),
        blur_px=_blur_px(glance, fine, judged),
        contrast=_contrast(fine, judged),
    )


def _blur_px(glance: Glance, fine: Floats, cells: Mask) -> float:
    """Squared slopes fall as 1 / (blur^2 + sigma^2) when a picture is smoothed by sigma.

    Most cells must be blurred, so a smooth boulder does not count, nor does a sharp time stamp.
    """
    coarse = gaussian(glance.grey, _COARSE_SIGMA_PX)

    def slopes(values: Floats, step: tuple[int, int]) -> Floats:
        change = values - np.roll(values, step, (0, 1))
        change[0] = change[:, 0] = change[:, -1] = 0
        return glance.cell_means(change * change)[cells] + 1e-4

    fall = min(np.percentile(slopes(fine, d) / slopes(coarse, d), 60) for d in _DIRECTIONS)
    variance = (_COARSE_SIGMA_PX**2 - fall * _FINE_SIGMA_PX**2) / max(fall - 1, 0.01)
    return float(np.sqrt(max(variance, 0)))


def _contrast(fine: Floats, cells: Mask) -> float:
    """Dust scatters light into the crevices. In clear air most cells hold a dark one."""
    depth = 1 - cv2.divide(fine + 1, smooth(fine, 31) + 1)
    rows, cols = cells.shape
    deepest = (
        depth.reshape(rows, -1, depth.shape[1]).max(axis=1).reshape(rows, cols, -1).max(axis=2)
    )
    return float(np.percentile(deepest[cells], 70))
