"""Fit the bagged trees on pattern spectra, and the one-number rules that they are held against."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from sklearn.ensemble import RandomForestClassifier

from edge.arrays import Floats, Image
from edge.sizing.measure import measure
from edge.sizing.view import View
from edge.training.picture import IGNORE, Picture
from edge.vision.scene.spectra import Forest
from edge.vision.scene.texture import CLASS_LIMITS, PATCH_PX, patch, patch_step

_TREES, _LEAVES = 24, 120
_SMALLEST_ROCK_PX = 110


def true_class(picture: Picture) -> int:
    """0, 1 or 2, for fine, mixed or coarse, from the picture's reference outlines."""
    sizes = measure(picture.image, picture.labels % IGNORE, View()).summary.size_px
    return int(np.digitize(sizes.p50 / np.sqrt(picture.labels.size), CLASS_LIMITS)) if sizes else 0


def labelled_patches(rng: Generator, picture: Picture, most: int) -> Iterator[tuple[Image, bool]]:
    """Lit patches and whether each is solid: wholly on one rock, or else on none."""
    labels, side = picture.labels, PATCH_PX * patch_step(picture.labels.shape)
    labels = (labels * (np.bincount(labels.ravel()) >= _SMALLEST_ROCK_PX)[labels]).astype(np.uint16)
    square = np.ones((side, side), np.uint8)
    low, high = (f(labels, square, anchor=(0, 0))[:-side, :-side] for f in (cv2.erode, cv2.dilate))
    shadow = 0.5 * picture.image[::8, ::8].mean()
    for solid, places in ((True, (low == high) & (low % IGNORE > 0)), (False, high == 0)):
        corners = np.argwhere(places[::16, ::16]) * 16
        for top, left in rng.permutation(corners)[:most]:
            if (grey := patch(picture.image, left, top)).mean() > shadow:
                yield grey, solid


def fit_forest(features: list[Floats], classes: list[int]) -> Forest:
    bagged = RandomForestClassifier(
        _TREES, max_features=0.3, max_leaf_nodes=_LEAVES, class_weight="balanced", random_state=0
    )
    trees = [estimator.tree_ for estimator in bagged.fit(features, classes).estimators_]
    roots = np.cumsum([0] + [tree.node_count for tree in trees[:-1]])
    children = []
    for root, tree in zip(roots, trees, strict=True):
        pairs = np.column_stack([tree.children_left, tree.children_right])
        children.append(root + np.where(pairs < 0, np.arange(len(pairs))[:, None], pairs))
    return Forest(
        roots.astype(np.int32),
        np.concatenate([tree.feature.clip(0) for tree in trees], dtype=np.int32),
        np.concatenate([tree.threshold for tree in trees], dtype=np.float32),
        np.concatenate(children, dtype=np.int32),
        np.concatenate([tree.value[:, 0] for tree in trees], dtype=np.float32),
    )


def best_limit(values: Floats, is_below: NDArray[np.bool_]) -> float:
    """The threshold that sorts the most examples rightly."""
    order = np.argsort(values)
    return float(values[order[np.cumsum(np.where(is_below[order], 1, -1)).argmax()]])
