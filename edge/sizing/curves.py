"""The two standard size distributions of blasted rock."""

import numpy as np
from numpy.typing import ArrayLike

from edge.arrays import Doubles


def rosin_rammler(size_mm: ArrayLike, x50_mm: ArrayLike, n: ArrayLike) -> Doubles:
    """Share passing `size_mm`: 1 - exp(-ln 2 (x / x50)^n). Arguments broadcast."""
    return np.asarray(-np.expm1(-np.log(2) * np.power(np.divide(size_mm, x50_mm), n)))


def swebrec(size_mm: ArrayLike, x50_mm: ArrayLike, xmax_mm: ArrayLike, b: ArrayLike) -> Doubles:
    """Share passing `size_mm`: 1 / (1 + [ln(xmax / x) / ln(xmax / x50)]^b), and 1 from xmax up."""
    with np.errstate(divide="ignore"):
        below_top = np.maximum(np.log(np.divide(xmax_mm, size_mm)), 0)
    return np.asarray(1 / (1 + np.power(below_top / np.log(np.divide(xmax_mm, x50_mm)), b)))
