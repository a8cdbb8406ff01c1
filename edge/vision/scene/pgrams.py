"""p-gram signatures and their self-organising map (Lindsey and Stromberg, 2000)."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.arrays import Floats, Mask
from edge.vision.scene.glance import Glance, smooth

PATTERNS = 512
MAP_SIDE = 8
_BITS = (2.0 ** np.arange(9, dtype=np.float32)).reshape(3, 3)


def pgrams(binary: Mask) -> NDArray[np.int16]:
    """Each pixel's 3 x 3 pattern, as a number below 512."""
    return np.asarray(cv2.filter2D(binary.view(np.uint8), cv2.CV_16S, _BITS), np.int16)


def _shapes() -> NDArray[np.int16]:
    grids = (np.arange(PATTERNS)[:, None, None] // _BITS.astype(int)) % 2
    turned = [np.rot90(side, k, (1, 2)) for side in (grids, grids[:, ::-1]) for k in range(4)]
    least = np.min([(grid * _BITS).sum(axis=(1, 2)) for grid in turned], axis=0)
    return np.unique(least, return_inverse=True)[1].astype(np.int16)


SHAPE_OF_PATTERN = _shapes()
"""Patterns that differ by quarter turns and mirroring share one of 102 numbers."""
SHAPES = int(SHAPE_OF_PATTERN.max()) + 1


def signature(glance: Glance, cells: Mask) -> Floats:
    """Roots of the 512 frequencies, in the picture of what is brighter than its surroundings."""
    codes = pgrams(glance.grey > smooth(glance.grey, 9))[glance.pixels(cells)]
    return np.asarray(np.sqrt(np.bincount(codes, minlength=PATTERNS) / len(codes)), np.float32)


@dataclass(frozen=True)
class SignatureMap:
    units: Floats
    """(64, 512): the signatures of the 8 x 8 map, row by row."""
    rock_share: Floats
    """Of the frames that each unit won in fitting."""
    reach: Floats
    """How far from each unit its frames of rock lay."""

    def place(self, signature: Floats) -> tuple[int, float]:
        """The nearest unit and the distance to it."""
        distances = np.linalg.norm(self.units - signature, axis=1)
        return int(distances.argmin()), float(distances.min())

    def is_rock(self, signature: Floats) -> bool:
        unit, distance = self.place(signature)
        return bool(self.rock_share[unit] >= 0.5 and distance <= self.reach[unit])
