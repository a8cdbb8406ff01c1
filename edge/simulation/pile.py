"""Fills the top of a slope with rocks in the material's proportions by mass."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.arrays import Doubles, Floats, Mask
from edge.simulation.camera import Camera
from edge.simulation.material import FINES_MM, Material
from edge.simulation.packing import Space, occupy, pack
from edge.simulation.scene import Scene
from edge.simulation.shapes import SHAPES, Shapes, rotations_from
from edge.simulation.textures import SIDE, noise

_SOLID_SHARE = 0.68  # of a pile's volume: blasted rock swells by about a half
_SMALLEST_IN_VIEW = 1 / 200
_LAYERS = 3.5  # a rock further down than this many of its own size is taken as hidden


class Rocks(NamedTuple):
    """Largest first, except that a placed boulder leads."""

    centres_mm: Doubles
    rotations: Doubles
    sizes_mm: Doubles
    shape_ids: NDArray[np.int64]


class Pile(NamedTuple):
    """In slope axes."""

    rocks: Rocks
    bed_mm: Floats
    """The z of the fines, on a grid."""
    corner_mm: Doubles
    """The x and y of that grid's corner."""
    cell_mm: float
    grit_mm: float
    """Anything smaller is part of the bed of fines."""


def build_pile(
    scene: Scene, material: Material, shapes: Shapes, camera: Camera, rng: np.random.Generator
) -> Pile:
    far, near = camera.on_slope(0, 0), camera.on_slope(0, scene.height_px)
    margin_mm = 0.6 * scene.top_mm + 0.05 * camera.view_mm
    corner_mm = far[:2] - margin_mm
    extent_mm = np.array([-far[0], near[1]]) + margin_mm - corner_mm
    # Tied to the view and not to pixels, so that every resolution shows the same pile.
    grit_mm = max(FINES_MM, _SMALLEST_IN_VIEW * max(camera.view_mm, np.sqrt(extent_mm.prod()) / 2))
    cell_mm = 0.6 * grit_mm
    cols, rows = np.ceil(extent_mm / cell_mm).astype(int)

    def field(smoothness: float, lowest: float) -> Floats:
        side = max(rows, cols)
        square = cv2.resize(noise(rng, smoothness, lowest).astype(np.float32), (side, side))
        return np.asarray(square[:rows, :cols] - square[:rows, :cols].mean(), np.float32)

    fines_share = material.passing(grit_mm)
    rock_mm = max(material.size_mm((1 + fines_share) / 2), grit_mm)
    patches = min(extent_mm.max() / (8 * rock_mm), SIDE / 16)
    bed_mm = _bed_depths(field(2.6, max(patches, 3)), fines_share) * np.float32(rock_mm)
    relief_mm = field(3.5, 2) * np.float32(0.012 * camera.view_mm)

    area_mm2 = rows * cols * cell_mm**2
    sizes_mm, layers_mm = _draw_sizes(material, grit_mm, float(bed_mm.max()), area_mm2, shapes, rng)
    placed = 1 if scene.boulder else 0
    if scene.boulder:
        sizes_mm = np.append(scene.boulder.size_mm, sizes_mm)
    shape_ids = rng.integers(SHAPES, size=len(sizes_mm))
    rotations = _lying_rotations(rng, np.where(np.arange(len(sizes_mm)) < placed, 0.1, 0.36))
    axes_mm = rotations * (shapes.half_axes[shape_ids] * sizes_mm[:, None])[:, None, :]

    space = Space(np.zeros((rows, cols), np.int64), bed_mm, cell_mm, 2 * rock_mm)
    centres_mm = np.empty((len(sizes_mm), 3))
    if scene.boulder:
        across, down = scene.boulder.at
        x, y = camera.on_slope(across * scene.width_px, down * scene.height_px)[:2] - corner_mm
        centres_mm[0] = x, y, -0.3 * scene.boulder.size_mm
        occupy(space, axes_mm[0], *centres_mm[0])
    # The larger rocks are the pile's skeleton. The smaller ones trickle into its gaps.
    falls_mm = np.maximum(rock_mm - sizes_mm[placed:], 0)
    centres_mm[placed:] = pack(space, axes_mm[placed:], layers_mm, falls_mm, rng)

    col, row = (centres_mm[:, :2] / cell_mm).astype(int).T
    centres_mm[:, 2] += relief_mm[row, col]
    centres_mm[:, :2] += corner_mm
    kept = ~_covers_first(centres_mm, sizes_mm) if scene.boulder else slice(None)
    rocks = Rocks(centres_mm[kept], rotations[kept], sizes_mm[kept], shape_ids[kept])
    return Pile(rocks, bed_mm + relief_mm, corner_mm, cell_mm, grit_mm)


def _draw_sizes(
    material: Material,
    grit_mm: float,
    bed_mm: float,
    area_mm2: float,
    shapes: Shapes,
    rng: np.random.Generator,
) -> tuple[Doubles, Doubles]:
    """Sizes, largest first, and the depth of the layer that each one's centre lies in.

    Every size has its share of the mass in each cubic metre of its layer.
    """
    top_mm = material.sieves_mm[-1]
    edges_mm = np.geomspace(max(top_mm, grit_mm), grit_mm, 200)
    shares = -np.diff(np.interp(edges_mm, material.sieves_mm, material.shares))
    sizes_mm = np.sqrt(edges_mm[1:] * edges_mm[:-1])
    layers_mm = np.minimum(_LAYERS * sizes_mm, bed_mm + sizes_mm)
    volumes_mm3 = shapes.volumes.mean() * sizes_mm**3
    counts = rng.poisson(_SOLID_SHARE * shares * area_mm2 * layers_mm / volumes_mm3)
    within_class = (edges_mm[0] / edges_mm[1]) ** rng.uniform(-0.5, 0.5, counts.sum())
    return np.repeat(sizes_mm, counts) * within_class, np.repeat(layers_mm, counts)


def _covers_first(centres_mm: Doubles, sizes_mm: Doubles) -> Mask:
    """The rocks that would stand over a placed boulder, which is there to be seen."""
    x, y, z = (centres_mm - centres_mm[0]).T
    covers: Mask = (np.hypot(x, y) < 0.8 * sizes_mm + 0.5 * sizes_mm[0]) & (z < 0.5 * sizes_mm)
    covers[0] = False
    return covers


def _bed_depths(patchiness: Floats, fines_share: float) -> Floats:
    """In rock sizes. Fines reach the surface on their share of the slope, and sink elsewhere."""
    level = np.quantile(patchiness[::4, ::4], fines_share)
    return np.asarray(1.3 * np.tanh(0.45 * np.maximum(patchiness - level, 0) ** 1.5), np.float32)


def _lying_rotations(rng: np.random.Generator, leans: Doubles) -> Doubles:
    """Any heading, and mostly lying on the flat side."""
    quaternions = rng.normal(size=(4, len(leans)))
    quaternions[1:3] *= leans
    return rotations_from(quaternions)
