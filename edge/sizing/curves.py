"""The two standard size distributions of blasted rock, and their fits."""

from typing import SupportsFloat

import numpy as np
from numpy.typing import ArrayLike

from edge.arrays import Doubles
from edge.messages.summary import RosinRammler, Swebrec


def rosin_rammler(size_mm: ArrayLike, x50_mm: ArrayLike, n: ArrayLike) -> Doubles:
    """Share passing `size_mm`: 1 - exp(-ln 2 (x / x50)^n). Arguments broadcast."""
    return np.asarray(-np.expm1(-np.log(2) * np.power(np.divide(size_mm, x50_mm), n)))


def swebrec(size_mm: ArrayLike, x50_mm: ArrayLike, xmax_mm: ArrayLike, b: ArrayLike) -> Doubles:
    """Share passing `size_mm`: 1 / (1 + [ln(xmax / x) / ln(xmax / x50)]^b), and 1 from xmax up."""
    with np.errstate(divide="ignore"):
        below_top = np.maximum(np.log(np.divide(xmax_mm, size_mm)), 0)
    return np.asarray(1 / (1 + np.power(below_top / np.log(np.divide(xmax_mm, x50_mm)), b)))


def fit_rosin_rammler(size_mm: Doubles, share: Doubles) -> RosinRammler | None:
    """Fit to points with 0 < share < 1. None if they span too little to fix a curve."""
    if _too_narrow(size_mm):
        return None
    exponent = -np.log1p(-share)
    n, intercept = _line(np.log(size_mm), np.log(exponent / np.log(2)), (1 - share) * exponent)
    x50_mm = float(np.exp(-intercept / n))
    rms = float(np.sqrt(np.mean((rosin_rammler(size_mm, x50_mm, n) - share) ** 2)))
    return RosinRammler(x50_mm=significant(x50_mm), n=significant(n), rms=round(rms, 3))


def fit_swebrec(size_mm: Doubles, share: Doubles) -> Swebrec | None:
    """As `fit_rosin_rammler`. For a given xmax the fit is a straight line, so xmax is searched."""
    if _too_narrow(size_mm):
        return None
    xmax_mm = size_mm.max() * np.exp(np.geomspace(0.01, 3, 80))[:, None]
    b, intercept = _line(
        np.log(np.log(xmax_mm / size_mm)), np.log(1 / share - 1), share * (1 - share)
    )
    # The bounds keep a wild candidate finite; it then loses on its residual.
    x50_mm = xmax_mm[:, 0] * np.exp(-np.exp(np.clip(-intercept / b, -6, 3)))
    fitted = swebrec(size_mm, x50_mm[:, None], xmax_mm, b[:, None])
    rms = np.sqrt(np.mean((fitted - share) ** 2, axis=1))
    best = rms.argmin()
    return Swebrec(
        x50_mm=significant(x50_mm[best]),
        xmax_mm=significant(xmax_mm[best, 0]),
        b=significant(b[best]),
        rms=round(float(rms[best]), 3),
    )


def significant(value: SupportsFloat) -> float:
    """Round to four figures, which is more than any size here is good for."""
    return float(f"{float(value):.4g}")


def _too_narrow(size_mm: Doubles) -> bool:
    return len(size_mm) < 4 or bool(size_mm.max() < 1.1 * size_mm.min())


def _line(x: Doubles, y: Doubles, share_per_y: Doubles) -> tuple[Doubles, Doubles]:
    """Slope and intercept along x's last axis, weighted so that errors count as shares passing."""
    weight = share_per_y**2 / (share_per_y**2).sum()
    mean_x, mean_y = x @ weight, y @ weight
    offset = x - mean_x[..., None]
    slope = offset @ (weight * (y - mean_y)) / (offset**2 @ weight)
    return slope, mean_y - slope * mean_x
