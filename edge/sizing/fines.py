"""What lies between the outlines: shadow where it is dark, else fines unless it is solid."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge.arrays import Doubles, Image, Labels, Mask
from edge.sizing.geometry import Geometry

_SAMPLE_SIDE = 320
# Shadow is this much darker than its surroundings, or than the frame's well-lit parts.
_SHADOW_OF_SURROUNDINGS = 0.5
_SHADOW_OF_LIT = 0.12
_SEAM_PX = 2
_SCALE_CELLS = 32


@dataclass(frozen=True)
class Background:
    """Areas and lengths are in the view's unit: millimetres, or pixels without a scale."""

    fines_area: float
    shadow_share: float
    unsized_share: float
    coarse_pixel: float
    """The size of a pixel in the far part of the region."""


def sample_background(
    image: Image, labels: Labels, open_: Mask, solid: Mask | None, geometry: Geometry
) -> Background:
    """Class a grid of points in `open_`, the part of the region that nothing hides."""
    height, width = labels.shape
    step = max(max(height, width) / _SAMPLE_SIDE, 1)
    rows, cols = (_centres(n, max(round(n / step), 1)).astype(np.intp) for n in (height, width))
    grey = cv2.cvtColor(image[np.ix_(rows, cols)], cv2.COLOR_BGR2GRAY).astype(np.float32)

    def outlined(down: int, right: int) -> Mask:
        at = np.ix_((rows + down).clip(0, height - 1), (cols + right).clip(0, width - 1))
        return np.asarray(labels[at] > 0)

    inside = open_[np.ix_(rows, cols)]
    if not inside.any():
        return Background(0, 0, 0, 1)
    # A lamp lights the middle more than the corners, so brightness is judged locally.
    window = (max(grey.shape) // 4 | 1,) * 2
    weight = inside.astype(np.float32)
    surroundings = cv2.blur(grey * weight, window) / np.maximum(cv2.blur(weight, window), 1e-6)
    lit = np.percentile(grey[inside], 90)
    dark = grey <= np.maximum(_SHADOW_OF_SURROUNDINGS * surroundings, _SHADOW_OF_LIT * lit)
    gap = inside & ~outlined(0, 0)
    # The hairline between two outlines is their edge, not material.
    seam = outlined(0, -_SEAM_PX) & outlined(0, _SEAM_PX)
    seam |= outlined(-_SEAM_PX, 0) & outlined(_SEAM_PX, 0)
    lit_gap = gap & ~dark & ~seam
    unsized = np.zeros_like(gap)
    if solid is not None:
        at = np.ix_(rows * len(solid) // height, cols * solid.shape[1] // width)
        unsized = lit_gap & solid[at]

    # The scale changes slowly, so it is worked out on a coarser grid.
    cells = np.stack(np.meshgrid(*(_centres(n, _SCALE_CELLS) for n in (width, height))), axis=-1)
    cell_area = np.linalg.det(geometry.to_mm(cells.reshape(-1, 2))).reshape(cells.shape[:2])
    pixel_area = np.asarray(cv2.resize(cell_area, grey.shape[::-1]), np.float64)
    return Background(
        fines_area=float(pixel_area[lit_gap & ~unsized].sum() * labels.size / grey.size),
        shadow_share=float(pixel_area[gap & dark].sum() / pixel_area[inside].sum()),
        unsized_share=float(pixel_area[unsized].sum() / pixel_area[inside].sum()),
        coarse_pixel=float(np.sqrt(np.percentile(pixel_area[inside], 90))),
    )


def _centres(side_px: int, count: int) -> Doubles:
    return (np.arange(count) + 0.5) * (side_px / count)
