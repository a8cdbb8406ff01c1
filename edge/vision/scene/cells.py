"""What each cell of a glance shows: counts of its local patterns, and a net that reads them."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.arrays import Floats
from edge.jit import kernel
from edge.vision.scene.glance import CELL_PX, Glance, shrink, smooth
from edge.vision.scene.pgrams import SHAPE_OF_PATTERN, SHAPES, pgrams

KINDS = 4
PILE, FINES, BARE, FOREIGN = range(KINDS)
"""BARE is a wall, a floor or a blur. FOREIGN is anything made or alive."""

_LEVELS = 3
_BINS = 8
_CREVICE = -0.8


@dataclass(frozen=True)
class CellNet:
    """One hidden layer. Each matrix has its biases as the last row."""

    hidden: Floats
    output: Floats

    def __call__(self, features: Floats) -> Floats:
        """(..., KINDS) chances."""
        flat = features.reshape(-1, features.shape[-1])
        # NumPy's BLAS would leave its threads spinning.
        active = np.maximum(np.einsum("ij,jk", flat, self.hidden[:-1]) + self.hidden[-1], 0)
        logits = np.einsum("ij,jk", active, self.output[:-1]) + self.output[-1]
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True)).reshape(*features.shape[:-1], -1)


def cell_features(glance: Glance) -> Floats:
    """(rows, cols, n). Each cell is described alone and with its neighbours in the region."""
    level: Floats = np.log(glance.grey + 8)
    patterns, measures, directions, energies = [], [], [], []
    for depth in range(_LEVELS):
        level = shrink(level, (level.shape[1] // 2, level.shape[0] // 2)) if depth else level
        side = CELL_PX >> depth
        band = level - smooth(level, 9)
        energy = band * band
        band /= np.sqrt(smooth(energy, 2 * side + 1) + 1e-5)
        for binary in (band > 0, band < _CREVICE)[: 2 if depth < 2 else 1]:
            patterns.append(_count_shapes(pgrams(binary), SHAPE_OF_PATTERN, side))
        dx, dy = (cv2.Sobel(level, -1, *order, scale=1 / 8) for order in ((1, 0), (0, 1)))
        tensor = [smooth(np.asarray(a * b), 7) for a, b in ((dx, dx), (dy, dy), (dx, dy))]
        steep = np.asarray(dx * dx + dy * dy, np.float32)
        steep /= smooth(steep, 2 * side + 1) + 1e-6
        counts = _count_slopes(band, steep, tensor[0], tensor[1], tensor[2], side)
        measures.append(counts[..., :-_BINS])
        directions.append(counts[..., -_BINS:])
        energies.append(glance.cell_means(energy))

    weight = glance.inside.astype(np.float32)[..., None] + np.float32(1e-4)

    def nearby(values: Floats) -> Floats:
        return np.asarray(_sum_of_nine(values * weight) / _sum_of_nine(weight))

    own, energy = np.dstack(measures), np.dstack([*energies, *_colour_energies(glance)]) + 1e-5
    typical = np.median(np.log(energy[glance.inside]), axis=0)
    return np.dstack(
        [
            np.sqrt(np.dstack([nearby(np.dstack(patterns)), own, nearby(own)])),
            *(_alignment(seen) for one in directions for seen in (one, nearby(one))),
            np.log(np.dstack([energy, nearby(energy)])) / 10,
            (np.log(energy) - typical) / 10,
        ]
    ).astype(np.float32)


def _sum_of_nine(values: Floats) -> Floats:
    padded = np.pad(values, ((1, 1), (1, 1), (0, 0)))
    rows = padded[:-2] + padded[1:-1] + padded[2:]
    return np.asarray(rows[:, :-2] + rows[:, 1:-1] + rows[:, 2:])


def _alignment(directions: Floats) -> Floats:
    """How edges keep to a few directions, and how much of that is level or upright."""
    shares = directions / (directions.sum(axis=2, keepdims=True) + 1e-6)
    right_angles = (shares[..., : _BINS // 2] * shares[..., _BINS // 2 :]).sum(axis=2)
    ranked = np.sort(shares)[..., [0, 3, 6, 7]]
    return np.dstack([ranked, 4 * right_angles, shares[..., 0] + shares[..., _BINS // 2]])


def _colour_energies(glance: Glance) -> list[Floats]:
    """Only differences of hue count: the lamp and the ore can have any colour."""
    height, width = glance.grey.shape
    blue, green, red = cv2.split(
        shrink(glance.colour, (width // 4, height // 4)).astype(np.float32)
    )
    hues = [np.asarray(channel + 15) / (blue + green + red + 45) for channel in (blue, red)]
    inside = glance.pixels(glance.inside)[::4, ::4]
    local = sum((hue - smooth(hue, 9)) ** 2 for hue in hues)
    overall = sum((hue - np.median(hue[inside])) ** 2 for hue in hues)
    return [glance.cell_means(np.asarray(e, np.float32)) + 5e-5 for e in (local, overall)]


@kernel
def _count_shapes(codes: NDArray[np.int16], shape_of: NDArray[np.int16], side: int) -> Floats:
    counts = np.zeros((codes.shape[0] // side, codes.shape[1] // side, SHAPES), np.float32)
    for y in range(codes.shape[0]):
        for col in range(counts.shape[1]):
            cell = counts[y // side, col]
            for x in range(col * side, (col + 1) * side):
                cell[shape_of[codes[y, x]]] += 1
    counts /= np.float32(side * side)
    return counts


@kernel
def _count_slopes(
    band: Floats, steep: Floats, xx: Floats, yy: Floats, xy: Floats, side: int
) -> Floats:
    """Per cell, histograms of brightness, of steepness, of how straight edges run, and where to."""
    counts = np.zeros((band.shape[0] // side, band.shape[1] // side, 4 * _BINS), np.float32)
    step = max(side // 16, 1)
    for y in range(0, band.shape[0], step):
        for x in range(0, band.shape[1], step):
            cell, edge = counts[y // side, x // side], steep[y, x]
            cell[int(min(max(band[y, x] * 1.25 + 4, 0), _BINS - 1))] += 1
            cell[_BINS + int(min(max(0.7 * np.log2(edge + 1e-9) + 5, 0), _BINS - 1))] += 1
            along, across = xx[y, x] - yy[y, x], 2 * xy[y, x]
            straight = (along**2 + across**2) / ((xx[y, x] + yy[y, x]) ** 2 + 1e-14)
            cell[2 * _BINS + int(min(straight * _BINS, _BINS - 1))] += edge
            turn = np.arctan2(across, along) * (_BINS / (2 * np.pi))
            cell[3 * _BINS + int(turn + _BINS + 0.5) % _BINS] += edge * min(straight, 1)
    return counts * np.float32((step / side) ** 2)
