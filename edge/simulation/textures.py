"""Tiling noise for the ground, the rocks' faces and the fines."""

from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from edge.arrays import Doubles, Floats
from edge.jit import kernel

SIDE = 256


class Textures(NamedTuple):
    """Each is (SIDE, SIDE, 4), with channels of mean 0 and deviation 1."""

    warp: Floats
    """Four independent fields that bend outlines and edges."""
    fracture: Floats
    """Slope in x and y of a broken face, then two fields of stains."""
    grain: Floats
    """Slope in x and y of crystal-sized bumps, speckle, and clouds."""
    chips: Floats
    """Slope in x and y of packed grit, each grain's tone, and its height."""


@cache
def textures() -> Textures:
    rng = np.random.default_rng(0)
    facets = sum(
        weight * _cells(rng, count)[..., :2]
        for count, weight in [(30, 1.1), (250, 0.8), (1800, 0.6)]
    )
    fracture = facets + 0.7 * _slopes(noise(rng, 2.0))
    grain = _slopes(noise(rng, 1.3))
    grit = _cells(rng, 2600)
    grit[..., :2] = 0.7 * grit[..., :2] + _slopes(grit[..., 3])
    return Textures(
        _stack(*(noise(rng, 2.0, lowest=3) for _ in range(4))),
        _stack(fracture, noise(rng, 1.25), noise(rng, 1.9)),
        _stack(grain, noise(rng, 0.5), noise(rng, 1.1)),
        _stack(grit),
    )


def noise(rng: np.random.Generator, smoothness: float, lowest: float = 2) -> Doubles:
    """A fractal field whose amplitude falls as frequency ** -smoothness above `lowest` cycles."""
    cycles = SIDE * np.hypot(np.fft.fftfreq(SIDE)[:, None], np.fft.rfftfreq(SIDE))
    spectrum = np.fft.rfft2(rng.normal(size=(SIDE, SIDE)))
    return _standard(np.fft.irfft2(spectrum * np.hypot(cycles, lowest) ** -smoothness))


@kernel
def sample(texture: Floats, x: float, y: float) -> tuple[float, float, float, float]:
    """All four channels at a place between texels."""
    left, top = np.floor(x), np.floor(y)
    fx, fy = x - left, y - top
    x0, y0 = np.uint64(int(left) & (SIDE - 1)), np.uint64(int(top) & (SIDE - 1))
    x1, y1 = np.uint64((int(left) + 1) & (SIDE - 1)), np.uint64((int(top) + 1) & (SIDE - 1))
    a, b, c, d = (1 - fx) * (1 - fy), fx * (1 - fy), (1 - fx) * fy, fx * fy

    def mix(channel: int) -> float:
        upper = a * texture[y0, x0, channel] + b * texture[y0, x1, channel]
        return float(upper + c * texture[y1, x0, channel] + d * texture[y1, x1, channel])

    return mix(0), mix(1), mix(2), mix(3)


def _cells(rng: np.random.Generator, count: int) -> Doubles:
    """Ragged cells, each with its own slope and tone, and a height that falls to its rim."""
    sites = np.ones((SIDE, SIDE), np.uint8)
    sites.flat[rng.choice(sites.size, count, replace=False)] = 0
    pad = SIDE // 4
    distance, cell = cv2.distanceTransformWithLabels(
        np.pad(sites, pad, "wrap"), cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL
    )
    # A site and its copies in the padding must be one cell, or the tile shows a seam.
    site_ids = np.pad(np.cumsum(sites == 0).reshape(SIDE, SIDE) * (sites == 0), pad, "wrap")
    cell = site_ids[site_ids > 0][cell.astype(int) - 1] - 1
    rag = 0.22 * SIDE / np.sqrt(count)
    y, x = (
        (axis + pad + rag * noise(rng, 1.7, np.sqrt(count) / 2)).astype(int)
        for axis in np.indices((SIDE, SIDE))
    )
    return np.dstack([rng.normal(size=(count, 3))[cell[y, x]], -distance[y, x]])


def _slopes(field: Doubles) -> Doubles:
    return _standard(np.dstack([np.roll(field, 1, a) - np.roll(field, -1, a) for a in (1, 0)]))


def _standard(field: Doubles) -> Doubles:
    scaled: Doubles = (field - field.mean(axis=(0, 1))) / field.std(axis=(0, 1))
    return scaled


def _stack(*fields: Doubles) -> Floats:
    return np.ascontiguousarray(_standard(np.dstack(fields)), np.float32)
