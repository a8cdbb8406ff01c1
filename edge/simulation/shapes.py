"""A stock of rock shapes: skewed blocks with their corners and edges knocked off."""

from functools import cache, lru_cache
from itertools import combinations
from typing import NamedTuple

import numpy as np

from edge.arrays import Doubles

SHAPES = 40
FACES = 26
CORNERS = 2 * FACES - 4  # the most that a convex solid with these faces can have
_BLOCK_FACES = 9
_TRIPLES = np.array(list(combinations(range(FACES), 3))).T


class Shapes(NamedTuple):
    """Convex solids of sieve size 1, longest along x and thinnest along z."""

    planes: Doubles
    """(SHAPES, FACES, 4): inside is where normal . point <= the fourth number."""
    corners: Doubles
    """(SHAPES, CORNERS, 3), padded by repetition."""
    volumes: Doubles
    half_axes: Doubles
    """(SHAPES, 3), of an ellipsoid of the same volume."""


@lru_cache(maxsize=64)
def stock(roundness: float, flatness: float) -> Shapes:
    rng = np.random.default_rng(0)
    solids = [_solid(rng, roundness, flatness) for _ in range(SHAPES)]
    return Shapes(*(np.array(column) for column in zip(*solids, strict=True)))


def sieve_size(corners: Doubles) -> float:
    """The side of the smallest square hole that a convex solid passes straight through."""
    for turns in _search_turns():
        # Each turn's first two axes are the sides of the hole.
        spans = np.ptp(np.einsum("cx,xn->cn", corners, turns[:, :2].reshape(3, -1)), axis=0)
        holes = spans.reshape(2, -1).max(axis=0)
        corners = corners @ turns[..., holes.argmin()]
    return float(holes.min())


def rotations_from(quaternions: Doubles) -> Doubles:
    """(4, n), of any length, to (n, 3, 3)."""
    w, x, y, z = quaternions / np.linalg.norm(quaternions, axis=0)
    half = [
        [0.5 - y * y - z * z, x * y - z * w, x * z + y * w],
        [x * y + z * w, 0.5 - x * x - z * z, y * z - x * w],
        [x * z - y * w, y * z + x * w, 0.5 - x * x - y * y],
    ]
    return np.ascontiguousarray(2 * np.array(half).transpose(2, 0, 1))


def _solid(
    rng: np.random.Generator, roundness: float, flatness: float
) -> tuple[Doubles, Doubles, float, Doubles]:
    normals = rng.normal(size=(FACES, 3))
    normals[:6] = np.vstack([np.eye(3), -np.eye(3)]) + 0.26 * normals[:6].clip(-1.3, 1.3)
    normals = _unit(normals)
    offsets = rng.uniform(0.8, 1.1, FACES)
    # A few deep breaks make wedges and pyramids of the block; the other faces only chip it.
    offsets[6:_BLOCK_FACES] = rng.uniform(0.6, 1.2, _BLOCK_FACES - 6)
    reach = (_corners(normals[:_BLOCK_FACES], offsets[:_BLOCK_FACES]) @ normals.T).max(axis=0)
    chipped = reach * rng.uniform(0.8, 1.02, FACES)
    worn = np.minimum(chipped, 0.92)
    offsets[_BLOCK_FACES:] = (chipped + roundness * (worn - chipped))[_BLOCK_FACES:]

    thickness = rng.uniform(0.65, 1.0) * (1 - 0.6 * flatness)
    stretch = np.array([rng.uniform(1.0, 1.55 + 0.6 * flatness), 1, thickness])
    corners = _corners(normals, offsets) * stretch
    size = sieve_size(corners)
    radii = 1 / (_SPHERE @ (normals.T / offsets)).max(axis=1)
    mean_cube = np.mean(radii**3)
    half_axes = np.cbrt(mean_cube) * stretch / size
    planes = np.column_stack([normals / stretch, offsets / size])
    planes /= np.linalg.norm(planes[:, :3], axis=1, keepdims=True)
    padded = np.resize(corners / size, (CORNERS, 3))
    return planes, padded, 4 / 3 * np.pi * half_axes.prod(), half_axes


def _corners(normals: Doubles, offsets: Doubles) -> Doubles:
    """Where three planes meet inside all the others."""
    i, j, k = _TRIPLES[:, _TRIPLES[2] < len(normals)]
    cross = np.cross(normals[:, None], normals)
    points = offsets[i, None] * cross[j, k] + offsets[j, None] * cross[k, i]
    points += offsets[k, None] * cross[i, j]
    points /= np.einsum("ij,ij->i", normals[i], cross[j, k])[:, None]
    inside: Doubles = points[(normals @ points.T <= offsets[:, None] + 1e-9).all(axis=0)]
    return inside


def _unit(vectors: Doubles) -> Doubles:
    units: Doubles = vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
    return units


def _sphere(count: int) -> Doubles:
    """Evenly spread directions, from +x to -x."""
    x = 1 - (2 * np.arange(count) + 1) / count
    turn = np.arange(count) * np.pi * (3 - np.sqrt(5))
    return np.column_stack([x, np.sqrt(1 - x**2) * np.cos(turn), np.sqrt(1 - x**2) * np.sin(turn)])


@cache
def _search_turns() -> list[Doubles]:
    """Rotations as (3, 3, n): first any, then ever slighter ones. Each set includes no turn."""
    rng = np.random.default_rng(0)
    sets = []
    for count, spread in [(1500, 1.0), *((150, 0.1 * 0.6**step) for step in range(7))]:
        quaternions = rng.normal(0, spread, (4, count))
        quaternions[0] += spread < 1
        quaternions[:, 0] = 1, 0, 0, 0
        sets.append(np.ascontiguousarray(rotations_from(quaternions).transpose(1, 2, 0)))
    return sets


_SPHERE = _sphere(800)
