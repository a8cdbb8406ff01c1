"""The paper's labelling mask and balanced sampling."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
from numpy.typing import NDArray

from edge.arrays import Floats, Labels, Mask
from edge.errors import DrawpointError
from edge.training.fitting import features_at
from edge.training.picture import IGNORE, Picture
from edge.training.targets import outline_mask
from edge.vision.haar import Bank

LARGEST_PATCH_PX = 23

_PAPER_PIXELS = 4e6
_LINE_PX, _MASK_PX = 4, 11
_SAMPLED_SHARE = 0.1
_FEWEST_SAMPLES = 100


@dataclass(frozen=True)
class Samples:
    """Grey patches in random order; boundary and other take turns, so any start is balanced."""

    patches: NDArray[np.uint8]
    is_boundary: Mask

    def first(self, count: int) -> "Samples":
        return Samples(self.patches[:count], self.is_boundary[:count])

    def features(self, bank: Bank) -> Floats:
        """The patches go through the kernel as one tall picture."""
        strip = self.patches.reshape(1, -1, LARGEST_PATCH_PX)
        centres = np.zeros(strip.shape[1:], np.bool_)
        centres[LARGEST_PATCH_PX // 2 :: LARGEST_PATCH_PX, LARGEST_PATCH_PX // 2] = True
        return features_at(bank, strip, centres)


def tolerance_px(labels: Labels) -> float:
    """The paper's 11 px, at this picture's resolution."""
    return float(_MASK_PX * np.sqrt(labels.size / _PAPER_PIXELS))


def distance_px(mask: Mask) -> Floats:
    return np.asarray(cv2.distanceTransform((~mask).view(np.uint8), cv2.DIST_L2, 0))


def labelling_mask(labels: Labels) -> tuple[Mask, Mask]:
    """Boundary pixels, and other pixels. Those close beside a boundary are neither."""
    mask_px = tolerance_px(labels)
    known = distance_px(labels == IGNORE) > mask_px
    # The outline itself is 2 px wide.
    line = distance_px(outline_mask(labels)) <= max(mask_px * _LINE_PX / _MASK_PX / 2 - 1, 0)
    return line & known, (distance_px(line) > mask_px) & known


def sample(rng: Generator, pictures: Iterable[Picture], most_each: int) -> Samples:
    """A tenth of each picture's boundary pixels and as many others, up to `most_each` in all."""
    pairs = []
    for picture in pictures:
        grey = np.pad(
            cv2.cvtColor(picture.image, cv2.COLOR_BGR2GRAY), LARGEST_PATCH_PX // 2, "edge"
        )
        windows = sliding_window_view(grey, (LARGEST_PATCH_PX, LARGEST_PATCH_PX))
        line, other = (np.argwhere(mask) for mask in labelling_mask(picture.labels))
        count = min(int(len(line) * _SAMPLED_SHARE), len(other), most_each // 2 + 1)
        chosen = (rng.choice(places, count, replace=False) for places in (line, other))
        pairs.append(np.stack([windows[at[:, 0], at[:, 1]] for at in chosen], 1))
    patches = rng.permutation(np.concatenate(pairs)).reshape(-1, LARGEST_PATCH_PX, LARGEST_PATCH_PX)
    if len(patches) < _FEWEST_SAMPLES:
        raise DrawpointError("the labels hold too few outlines to learn from")
    return Samples(patches.astype(np.uint8), np.arange(len(patches)) % 2 == 0)
