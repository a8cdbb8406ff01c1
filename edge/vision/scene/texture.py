"""What texture says without outlines: how coarse a pile is, and whether ground is solid."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from edge.arrays import Floats, Image, Labels, Mask
from edge.vision.scene.glance import Glance, shrink, smooth
from edge.vision.scene.spectra import Forest, spectrum_features

TextureClass = Literal["fine", "mixed", "coarse"]
CLASSES: tuple[TextureClass, ...] = "fine", "mixed", "coarse"
CLASS_LIMITS = 1 / 30, 1 / 9
"""The median size between the classes, as a share of the root of the region's area."""
PATCH_PX = 32

_MOST_PATCHES = 48
# Calling fines solid would hide them from the fines alarm, so doubt counts as fines.
_SURE = 0.7
_DOUBT_PATCHES = 0.5


@dataclass(frozen=True)
class TextureModel:
    pile_trees: Forest
    busyness_limits: Floats
    patch_trees: Forest
    roughness_limit: Floats

    def pile_class(self, glance: Glance, by_rule: bool = False) -> TextureClass:
        if by_rule:
            return CLASSES[int((busyness(glance) < self.busyness_limits).sum())]
        return CLASSES[int(self.pile_trees(pile_features(glance)[None]).argmax())]

    def solid_chances(self, patches: list[Image], by_rule: bool = False) -> Floats:
        if by_rule:
            return np.array([roughness(p) < self.roughness_limit for p in patches], np.float32)
        return self.patch_trees(np.array([spectrum_features(p) for p in patches]))[:, 1]


def levelled(glance: Glance) -> Image:
    """The region at half the glance's size, evenly lit and at a standard contrast."""
    height, width = glance.grey.shape
    level = np.log(shrink(glance.grey, (width // 2, height // 2)) + 8)
    level -= smooth(level, 65)
    inside = glance.pixels(glance.inside)[::2, ::2]
    level *= inside / (level[inside].std() + 1e-3)
    return np.asarray(np.clip(150 + 36 * level, 0, 255), np.uint8)


def pile_features(glance: Glance) -> Floats:
    """The spectra, and the region's area, since the classes are relative to it."""
    area = np.log(glance.inside.sum())
    return np.append(spectrum_features(levelled(glance)), area).astype(np.float32)


def busyness(glance: Glance) -> float:
    """The simple rule for a pile: the mean step between pixels, times the region's side."""
    steps = np.abs(cv2.Laplacian(levelled(glance), cv2.CV_32F))
    return float(steps.sum() / np.sqrt(glance.inside.sum()) / 1000)


def patch_step(shape: tuple[int, ...]) -> int:
    """Pixels of the frame for each pixel of a patch: patches see a frame of about 1 MP."""
    return max(round(np.sqrt(shape[0] * shape[1]) / 900), 1)


def patch(image: Image, left: int, top: int) -> Image:
    side = PATCH_PX * patch_step(image.shape)
    grey = cv2.cvtColor(image[top : top + side, left : left + side], cv2.COLOR_BGR2GRAY)
    return shrink(np.asarray(grey, np.uint8), (PATCH_PX, PATCH_PX))


def roughness(grey: Image) -> float:
    """The simple rule for a patch: its mean step between pixels over its brightness."""
    return float(np.abs(cv2.Laplacian(grey, cv2.CV_32F)).mean() / (grey.mean() + 1))


def with_fringe(solid: Mask | None, hidden: Mask, glance: Glance, shape: tuple[int, ...]) -> Mask:
    """`solid`, and the cells next to `hidden` ones: part of a machine is not fines."""
    cells = np.asarray(cv2.dilate(hidden.view(np.uint8), np.ones((3, 3), np.uint8)), np.bool_)
    fringe = glance.in_frame(cells, shape)
    if solid is not None:
        fringe |= cv2.resize(solid.view(np.uint8), (shape[1], shape[0])) > 0
    return fringe


def solid_ground(
    image: Image, labels: Labels, region: Mask, chances: Callable[[list[Image]], Floats]
) -> Mask:
    """A coarse map of the frame: where ground without an outline is solid, and so not fines."""
    side = PATCH_PX * patch_step(image.shape)
    rows, cols = labels.shape[0] // side, labels.shape[1] // side
    every = side // 8
    sample = np.s_[every // 2 : rows * side : every, every // 2 : cols * side : every]
    is_open = ((labels[sample] == 0) & region[sample]).reshape(rows, 8, cols, 8).all(axis=(1, 3))
    places = np.argwhere(is_open)
    if not len(places):
        return np.zeros((1, 1), np.bool_)
    tested = np.random.default_rng(0).permutation(places)[:_MOST_PATCHES]
    patches = [patch(image, col * side, row * side) for row, col in tested]
    # One patch is often misjudged, so its neighbours have a say.
    squares = ((places[:, None] - tested) ** 2).sum(axis=2)
    say = np.exp(-squares * len(tested) / (3 * len(places)))
    mean = (say @ chances(patches) + _DOUBT_PATCHES / 2) / (say.sum(axis=1) + _DOUBT_PATCHES)
    solid = np.zeros(is_open.shape, np.uint8)
    solid[is_open] = mean > _SURE
    # A rock's rim lies in patches that also hold outlines.
    return np.asarray(np.where(is_open, solid, cv2.dilate(solid, np.ones((3, 3), np.uint8))) > 0)
