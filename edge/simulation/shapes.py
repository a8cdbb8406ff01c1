"""A stock of rock shapes: skewed blocks with their corners and edges knocked off."""

from functools import lru_cache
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
    spans = np.ptp(corners @ _HOLE_SIDES, axis=0).reshape(2, -1)
    return float(spans.max(axis=0).min())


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
    corners = np.resize(_corners(normals, offsets), (CORNERS, 3)) * stretch
    size = sieve_size(corners)
    radii = 1 / (_SPHERE @ (normals.T / offsets)).max(axis=1)
    mean_cube = np.mean(radii**3)
    half_axes = np.cbrt(mean_cube) * stretch / size
    planes = np.column_stack([normals / stretch, offsets / size])
    planes /= np.linalg.norm(planes[:, :3], axis=1, keepdims=True)
    return planes, corners / size, 4 / 3 * np.pi * half_axes.prod(), half_axes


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


def _hole_sides() -> Doubles:
    """The two side directions of a square hole, for every way of offering a rock to it."""
    along = _sphere(200)[:100]
    first = _unit(np.cross(along, [0.01, 0.02, 1]))
    second = np.cross(along, first)
    turns = np.linspace(0, np.pi, 24, endpoint=False)[:, None, None]
    sides: Doubles = (np.cos(turns) * first + np.sin(turns) * second).reshape(-1, 3).T
    return sides


_SPHERE = _sphere(800)
_HOLE_SIDES = _hole_sides()
