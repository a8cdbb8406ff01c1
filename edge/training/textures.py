"""Random fields for varying pictures, cut from a few stored ones because that is quick."""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from edge.arrays import Floats

_SIDE_PX = 768


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


@cache
def _field(slope: float) -> Floats:
    """Seamless noise of unit variance whose amplitude falls as frequency ** -slope."""
    white = np.random.default_rng(int(slope * 10)).standard_normal((_SIDE_PX, _SIDE_PX))
    frequency = np.hypot(np.fft.fftfreq(_SIDE_PX)[:, None], np.fft.rfftfreq(_SIDE_PX))
    field = np.fft.irfft2(np.fft.rfft2(white) * (frequency + 0.02) ** -slope)
    return np.asarray((field - field.mean()) / field.std(), np.float32)


def noise(
    rng: Generator, shape: tuple[int, ...], slope: float, zoom: float = 1, stretch: float = 1
) -> Floats:
    """A field of about unit variance: slope 0 is grain, 1.5 is mottling, 4 is smooth swell."""
    angle = rng.uniform(0, 2 * np.pi)
    cos, sin = np.cos(angle) / zoom, np.sin(angle) / zoom
    x, y = rng.uniform(0, _SIDE_PX, 2)
    matrix = np.array([[cos / stretch, sin / stretch, x], [-sin, cos, y]])
    flags = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
    size = (shape[1], shape[0])
    return np.asarray(
        cv2.warpAffine(_field(slope), matrix, size, flags=flags, borderMode=cv2.BORDER_WRAP)
    )


def swell(rng: Generator, shape: tuple[int, ...], across: int) -> Floats:
    """A smooth field with about `across` random values from side to side."""
    knots = rng.standard_normal((across, across), np.float32)
    return np.asarray(cv2.resize(knots, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC))


def markings(rng: Generator, shape: tuple[int, ...]) -> Floats:
    """Log brightness of one kind of rock surface: mottled, speckled, banded, stained or veined."""
    kind, zoom = rng.integers(5), log_uniform(rng, 0.7, 3)
    if kind == 0:
        return noise(rng, shape, 1.5, zoom) * np.float32(rng.uniform(0.03, 0.22))
    if kind == 1:
        return noise(rng, shape, 0.5, zoom) * np.float32(rng.uniform(0.03, 0.25))
    if kind == 2:
        return noise(rng, shape, 1.5, zoom, stretch=8) * np.float32(rng.uniform(0.03, 0.2))
    if kind == 3:
        stains = np.clip((noise(rng, shape, 2.0, zoom) - rng.uniform(0, 1.2)) * 3, 0, 1)
        return np.asarray(stains * rng.uniform(-0.4, 0.5), np.float32)
    contours = noise(rng, shape, 4.0, 2 * zoom, stretch=rng.uniform(3, 8)) - rng.uniform(0, 1)
    veins = np.clip(1.5 - np.abs(contours) / rng.uniform(0.03, 0.12), 0, 1)
    return np.asarray(veins * rng.uniform(-0.3, 0.7), np.float32)
