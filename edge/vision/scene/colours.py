"""Two colour classes of fragments, by k-means on six numbers each (IMPC 2024, p. 1159)."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from edge.arrays import Doubles, Image, Labels

Six = tuple[float, float, float, float, float, float]
Palette = tuple[Six, Six]
"""The centres of class 0 and class 1. In a new palette, class 0 is the darker."""

_SAMPLES = 40_000
_ROUNDS = 15
_MEMORY = 0.8
# Light and shade move all three medians together, and rock types move them apart as well.
_HUE_GAIN = 12.0
_SPREAD_GAIN = 0.3


@dataclass(frozen=True)
class Colours:
    classes: NDArray[np.intp]
    """One for each fragment. -1 marks one that is too small to have a colour."""
    rgb: Doubles
    """(n, 3): each fragment's median red, green and blue."""
    palette: Palette | None
    """For the next picture of the same camera."""

    @classmethod
    def none(cls) -> "Colours":
        return cls(np.empty(0, np.intp), np.empty((0, 3)), None)


def six_numbers(image: Image, labels: Labels, wanted: NDArray[np.intp]) -> Doubles:
    """(n, 6): the median and the interquartile range of red, green and blue. NaN if unsampled."""
    step = max(int(np.sqrt(labels.size / _SAMPLES)), 1)
    sampled = labels[step // 2 :: step, step // 2 :: step]
    owners, pixels = sampled[sampled > 0], image[step // 2 :: step, step // 2 :: step][sampled > 0]
    counts = np.bincount(owners, minlength=wanted.max(initial=0) + 1)
    numbers, seen = np.full((len(wanted), 6), np.nan), counts[wanted] > 0
    start, count = (np.cumsum(counts) - counts)[wanted[seen]], counts[wanted[seen]]
    ranked = np.sort(owners * 256 + pixels.T[::-1]) % 256
    low, median, high = (ranked[:, start + count * k // 4].T for k in (1, 2, 3))
    numbers[seen] = np.hstack([median, high - low])
    return numbers


def colour_classes(
    numbers: Doubles, area: Doubles, known: Palette | None = None, by_rule: bool = False
) -> Colours:
    """The simple rule, `by_rule`, splits by brightness alone."""
    seen = ~np.isnan(numbers[:, 0])
    classes = np.full(len(numbers), -1, np.intp)
    if not seen.any():
        return Colours(classes, numbers[:, :3], known)
    points, weight = _points(numbers[seen], by_rule), np.sqrt(area[seen])
    centres = _two_means(points, weight)
    if known is None:
        kept = centres = centres[np.argsort(centres[:, :3].sum(axis=1))]
    else:
        kept = np.array(known)
        axis = kept[1] - kept[0]
        # A class is known by how it differs from the other, which a change of exposure leaves.
        along = (centres[1] - centres[0]) @ axis
        centres = centres if along >= 0 else centres[::-1]
        if abs(along) < 0.5 * axis @ axis:
            # Only one kind of rock is in view, and k-means has split it by light and shade.
            centres = kept + (1 - _MEMORY) * _offset(points, weight, kept)
            kept = centres
        else:
            kept = _MEMORY * kept + (1 - _MEMORY) * centres
    classes[seen] = _nearest(points, centres)
    first, second = map(tuple, kept.round(4).tolist())
    return Colours(classes, numbers[:, :3], (first, second))


def _points(numbers: Doubles, by_rule: bool) -> Doubles:
    median = np.log(numbers[:, :3] + 4)
    brightness = median.mean(axis=1, keepdims=True)
    hue, spread = median - brightness, numbers[:, 3:] / (numbers[:, :3] + 4)
    gain = 0 if by_rule else 1
    return np.hstack([brightness + gain * _HUE_GAIN * hue, gain * _SPREAD_GAIN * spread])


def _nearest(points: Doubles, centres: Doubles) -> NDArray[np.intp]:
    return np.asarray(((points[:, None] - centres) ** 2).sum(axis=2).argmin(axis=1))


def _offset(points: Doubles, weight: Doubles, centres: Doubles) -> Doubles:
    """How far the points lie from their nearest centres, on the whole."""
    return np.asarray(np.average(points - centres[_nearest(points, centres)], 0, weight))


def _two_means(points: Doubles, weight: Doubles) -> Doubles:
    """Lloyd's method, from either side of the mean along the direction of most spread."""
    mean = np.average(points, 0, weight)
    variances, axes = np.linalg.eigh(((points - mean).T * weight) @ (points - mean) / weight.sum())
    centres = mean + np.outer([-1, 1], axes[:, -1] * np.sqrt(max(variances[-1], 0)))
    for _ in range(_ROUNDS):
        members = (_nearest(points, centres) == np.arange(2)[:, None]) * weight + 1e-12
        centres = members @ points / members.sum(axis=1, keepdims=True)
    return centres
