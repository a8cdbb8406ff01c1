"""Finds each rock a free place in the pile, largest first, and lets the smaller ones fall.

Space is a grid of columns. Each is one 64-bit word with a bit for each level that holds rock.
Levels are thinnest at the surface, where the small rocks that can be seen lie.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from edge.arrays import Doubles, Floats
from edge.jit import kernel

_SURFACE_LEVEL = 22
_LAST_LEVEL = 62
_TRIES = 24
_ROLLS = 7
_ROCKS_IN_FINES = 0.12  # the chance of a place in a patch of fines; more for a chip
# Any rock that the surface cuts belongs to the pile, unless it is barely held. Keeping only those
# whose centre is below would leave the large rocks half their share of the surface.
_PROUD = 0.8
# Points inside a rock, in its own half axes, that must not lie inside another.
_PROBES = 0.8 * np.array(
    [
        *[(0, 0, 0), (0, 0, 1), (0, 0, -1), (1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)],
        *[(0.7, 0.7, 0), (-0.7, 0.7, 0), (0.7, -0.7, 0), (-0.7, -0.7, 0)],
    ]
)


class Space(NamedTuple):
    """Places count from the grid's corner, and depths from the pile's surface."""

    columns: NDArray[np.int64]
    bed_mm: Floats
    """How deep the fines lie in each column."""
    cell_mm: float
    depth_mm: float


@kernel
def pack(
    space: Space, axes_mm: Doubles, layers_mm: Doubles, falls: Doubles, rng: np.random.Generator
) -> Doubles:
    """Centres for ellipsoids whose half axes are the columns of `axes_mm`.

    Each lies anywhere in its layer at the surface, then drops by up to `falls` millimetres.
    One that finds no free place takes the least crowded, so that no mass is lost.
    """
    columns, bed_mm, cell_mm, depth_mm = space
    rows, cols = columns.shape
    centres = np.empty((len(axes_mm), 3))
    probes = np.empty_like(_PROBES)
    for rock in range(len(axes_mm)):
        axes = axes_mm[rock]
        for probe in range(len(probes)):
            for i in range(3):
                a, b, c = _PROBES[probe]
                probes[probe, i] = a * axes[i, 0] + b * axes[i, 1] + c * axes[i, 2]
        half_height = math.sqrt(axes[2, 0] ** 2 + axes[2, 1] ** 2 + axes[2, 2] ** 2)
        x, y, z, fewest = 0.0, 0.0, 0.0, len(probes) + 1
        for _ in range(_TRIES):
            at_x, at_y = rng.random() * cols * cell_mm, rng.random() * rows * cell_mm
            at_z = rng.random() * layers_mm[rock] - _PROUD * half_height
            in_fines = bed_mm[int(at_y / cell_mm), int(at_x / cell_mm)] == 0
            if in_fines and rng.random() > _ROCKS_IN_FINES + 0.4 * cell_mm / half_height:
                continue
            hits = _hits(columns, cell_mm, depth_mm, probes, at_x, at_y, at_z, fewest)
            if hits < fewest:
                x, y, z, fewest = at_x, at_y, at_z, hits
            if fewest == 0:
                break
        step = 0.5 * half_height
        lowest, blocked = z + falls[rock], 0
        while blocked < _ROLLS and z < min(
            lowest, bed_mm[int(y / cell_mm), int(x / cell_mm)] - step
        ):
            # A blocked rock rolls aside if it can. If it stuck, the pile would grow like coral.
            aside = 8 * step if blocked else 0.0
            at_x, at_y = x + aside * (rng.random() - 0.5), y + aside * (rng.random() - 0.5)
            on_grid = 0 <= at_x / cell_mm < cols and 0 <= at_y / cell_mm < rows
            if on_grid and not _hits(columns, cell_mm, depth_mm, probes, at_x, at_y, z + step, 1):
                x, y, z, blocked = at_x, at_y, z + step, 0
            else:
                blocked += 1
        centres[rock] = x, y, z
        occupy(space, axes, x, y, z)
    return centres


@kernel
def occupy(space: Space, axes_mm: Doubles, x: float, y: float, z: float) -> None:
    """Mark an ellipsoid as rock."""
    columns, _, cell_mm, depth_mm = space

    def spread(i: int, j: int) -> float:
        a = axes_mm
        return float(a[i, 0] * a[j, 0] + a[i, 1] * a[j, 1] + a[i, 2] * a[j, 2])

    xx, xy, yy, xz, yz = spread(0, 0), spread(0, 1), spread(1, 1), spread(0, 2), spread(1, 2)
    det = xx * yy - xy * xy
    lean_x, lean_y = (xz * yy - yz * xy) / det, (yz * xx - xz * xy) / det
    half_height_squared = spread(2, 2) - lean_x * xz - lean_y * yz
    top, bottom = int((y - yy**0.5) / cell_mm), int((y + yy**0.5) / cell_mm) + 1
    left, right = int((x - xx**0.5) / cell_mm), int((x + xx**0.5) / cell_mm) + 1
    for row in range(max(top, 0), min(bottom, columns.shape[0])):
        for col in range(max(left, 0), min(right, columns.shape[1])):
            dx, dy = (col + 0.5) * cell_mm - x, (row + 0.5) * cell_mm - y
            inside = 1 - (yy * dx * dx - 2 * xy * dx * dy + xx * dy * dy) / det
            if inside > 0:
                middle = z + lean_x * dx + lean_y * dy
                half = math.sqrt(inside * half_height_squared)
                first, last = _level(middle - half, depth_mm), _level(middle + half, depth_mm)
                columns[row, col] |= ((1 << last) - (1 << first)) | (1 << last)


@kernel
def _hits(
    columns: NDArray[np.int64],
    cell_mm: float,
    depth_mm: float,
    probes: Doubles,
    x: float,
    y: float,
    z: float,
    enough: int,
) -> int:
    hits = 0
    for i in range(len(probes)):
        row = min(max(int((y + probes[i, 1]) / cell_mm), 0), columns.shape[0] - 1)
        col = min(max(int((x + probes[i, 0]) / cell_mm), 0), columns.shape[1] - 1)
        hits += (columns[row, col] >> _level(z + probes[i, 2], depth_mm)) & 1
        if hits >= enough:
            break
    return hits


@kernel
def _level(z_mm: float, depth_mm: float) -> int:
    steps = (_LAST_LEVEL - _SURFACE_LEVEL) * math.sqrt(abs(z_mm) / depth_mm)
    return min(max(int(_SURFACE_LEVEL + math.copysign(steps, z_mm)), 0), _LAST_LEVEL)
