"""Size-shape pattern spectra of the max-tree and the min-tree, and bagged trees that read them."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge.arrays import Doubles, Floats, Image
from edge.jit import kernel

SIZE_BINS, SHAPE_BINS = 14, 4
_DISC_ELONGATION = 1 / (2 * np.pi)


def pattern_spectra(grey: Image) -> Floats:
    """(2, SIZE_BINS, SHAPE_BINS) for bright and for dark details of a 2-D picture.

    A bin holds area times contrast, for each pixel of the picture. Sizes double from bin to bin;
    shapes run from round to thread-like.
    """
    spectra = np.zeros((2, SIZE_BINS, SHAPE_BINS), np.float32)
    for spectrum, levels in zip(spectra, (grey.ravel(), 255 - grey.ravel()), strict=True):
        order = np.argsort(levels, kind="stable")[::-1].astype(np.int32)
        _add_nodes(levels, order, grey.shape[1], spectrum)
    return spectra / np.float32(grey.size)


@kernel
def _add_nodes(levels: Image, order: NDArray[np.int32], width: int, spectrum: Floats) -> None:
    """Flood from the top. A component is a finished node when a lower pixel joins it."""
    parent = np.full(len(levels), -1, np.int32)
    # For each component's root: its lowest level, and sums of 1, x, y and x^2 + y^2.
    floor = levels.copy()
    sums = np.empty((len(levels), 4))
    for pixel in order:
        x, y, level = pixel % width, pixel // width, levels[pixel]
        parent[pixel] = own = pixel
        sums[own, 0], sums[own, 1], sums[own, 2], sums[own, 3] = 1, x, y, x * x + y * y
        left, right = pixel - 1 if x else -1, pixel + 1 if x < width - 1 else -1
        for other in (left, right, pixel - width, pixel + width):
            if other < 0 or other >= len(levels) or parent[other] < 0:
                continue
            while parent[other] != other:
                parent[other] = parent[parent[other]]
                other = parent[other]
            if other == own:
                continue
            if floor[other] > level:
                _add_node(sums[other], floor[other] - level, spectrum)
            if sums[other, 0] > sums[own, 0]:
                own, other = other, own
            parent[other], floor[own] = own, level
            for k in range(4):
                sums[own, k] += sums[other, k]


@kernel
def _add_node(sums: Doubles, height: int, spectrum: Floats) -> None:
    area = sums[0]
    elongation = (sums[3] - (sums[1] ** 2 + sums[2] ** 2) / area + area / 6) / area**2
    size = min(int(np.log2(area)), SIZE_BINS - 1)
    shape = min(int(2 * np.log2(elongation / _DISC_ELONGATION)), SHAPE_BINS - 1)
    spectrum[size, max(shape, 0)] += area * height


def spectrum_features(grey: Image) -> Floats:
    """The spectra as shares of their sum, their sums over shape, and that sum over brightness."""
    spectra = pattern_spectra(grey)
    # The largest nodes are the lamp's fall-off.
    spectra[:, int(np.log2(grey.size / 4)) :] = 0
    total = spectra.sum() + 1e-3
    by_size = spectra.sum(axis=2) / total
    parts = [spectra / total, by_size.cumsum(axis=1), by_size.sum(axis=0).cumsum()]
    return np.concatenate([*map(np.ravel, parts), [total / (grey.mean() + 1)]], dtype=np.float32)


@dataclass(frozen=True)
class Forest:
    """Bagged decision trees, all nodes in one table. A leaf is its own child."""

    roots: NDArray[np.int32]
    feature: NDArray[np.int32]
    threshold: Floats
    children: NDArray[np.int32]
    shares: Floats

    def __call__(self, features: Floats) -> Floats:
        """(n, classes) chances for (n, features) rows."""
        rows, nodes = np.arange(len(features))[:, None], np.tile(self.roots, (len(features), 1))
        while True:
            right = features[rows, self.feature[nodes]] > self.threshold[nodes]
            nodes, last = self.children[nodes, right.astype(np.intp)], nodes
            if np.array_equal(nodes, last):
                return np.asarray(self.shares[nodes].mean(axis=1))
