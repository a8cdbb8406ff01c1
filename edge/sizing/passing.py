"""A passing curve, and the values that are read from it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from edge.arrays import Doubles
from edge.messages.summary import Intervals, Passing, Sizes
from edge.sizing.curves import significant
from edge.sizing.view import Correction

PERCENTILES = {"p10": 0.1, "p20": 0.2, "p50": 0.5, "p80": 0.8, "p90": 0.9}
INTERVAL_SHARES = np.array([0.5, 0.8])
CORRECTION_PIVOT_MM = 200.0
Z_95 = 1.96


@dataclass(frozen=True)
class Curve:
    """Share passing against size: straight in log size between knots, Rosin-Rammler below them."""

    size: Doubles
    share: Doubles
    tail_n: float = 1.0

    def size_at(self, share: ArrayLike) -> Doubles:
        wanted = np.asarray(share, np.float64)
        size = np.exp(np.interp(wanted, self.share, np.log(self.size)))
        if self.share[0] > 0:
            below = np.log1p(-np.minimum(wanted, self.share[0])) / np.log1p(-self.share[0])
            size = size * below ** (1 / self.tail_n)
        return np.asarray(size)

    def share_at(self, size: ArrayLike) -> Doubles:
        opening = np.asarray(size, np.float64)
        tail = 1 - (1 - self.share[0]) ** (np.minimum(opening / self.size[0], 1) ** self.tail_n)
        knots = np.interp(np.log(opening), np.log(self.size), self.share, right=1)
        return np.where(opening < self.size[0], tail, knots)

    def corrected(self, correction: Correction) -> "Curve":
        size = correct(self.size, correction)
        return replace(self, size=size, tail_n=self.tail_n / correction.exponent)

    def sizes(self) -> Sizes:
        values = self.size_at(list(PERCENTILES.values()))
        named = {name: significant(v) for name, v in zip(PERCENTILES, values, strict=True)}
        return Sizes(**named, top=significant(self.size[-1]))

    def passing(self, sieves_mm: Sequence[float], resolution_mm: float) -> list[Passing]:
        return [
            Passing(sieve_mm=mm, share=round(float(share), 3), extrapolated=mm < resolution_mm)
            for mm, share in zip(sieves_mm, self.share_at(sieves_mm), strict=True)
        ]

    def intervals(self, half_width: Doubles) -> Intervals:
        """`half_width` is in log size, for P50 and P80."""
        p50, p80 = (
            (significant(size / spread), significant(size * spread))
            for size, spread in zip(self.size_at(INTERVAL_SHARES), np.exp(half_width), strict=True)
        )
        return Intervals(p50=p50, p80=p80)


def correct(size_mm: Doubles, correction: Correction | None) -> Doubles:
    """Sieve sizes for these visible sizes. Without a correction they stay as they are."""
    if correction is None:
        return size_mm
    relative = (size_mm / CORRECTION_PIVOT_MM) ** correction.exponent
    return np.asarray(correction.factor * CORRECTION_PIVOT_MM * relative)


def below_resolution(sizes: Sizes, resolution: float) -> list[str]:
    return [name for name in PERCENTILES if getattr(sizes, name) < resolution]
