"""Fills the top of a slope with rocks in the material's proportions by mass."""

from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.arrays import Doubles, Floats
from edge.simulation.camera import Camera
from edge.simulation.material import FINES_MM, Material
from edge.simulation.packing import Space, occupy, pack
from edge.simulation.scene import Scene
from edge.simulation.shapes import SHAPES, Shapes
from edge.simulation.textures import SIDE, noise

SOLID_SHARE = 0.68  # of a pile's volume: blasted rock swells by about a half
_SMALLEST_IN_VIEW = 1 / 200
_LAYERS = 3.5  # a rock further down than this many of its own size is taken as hidden


class Pile(NamedTuple):
    """Rocks in slope axes, largest first, except that a placed boulder leads."""

    centres_mm: Doubles
    rotations: Doubles
    sizes_mm: Doubles
    shape_ids: NDArray[np.int64]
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
    sizes_mm, layers_mm = draw_sizes(
        material, grit_mm, float(bed_mm.max()), area_mm2 / shapes.volumes.mean(), rng
    )
    placed = 1 if scene.boulder else 0
    if scene.boulder:
        sizes_mm = np.append(scene.boulder.size_mm, sizes_mm)
    shape_ids = rng.integers(SHAPES, size=len(sizes_mm))
    rotations = _lying_rotations(rng, len(sizes_mm))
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
    bed_z_mm = bed_mm + relief_mm
    return Pile(centres_mm, rotations, sizes_mm, shape_ids, bed_z_mm, corner_mm, cell_mm, grit_mm)


def draw_sizes(
    material: Material, grit_mm: float, bed_mm: float, area_mm2: float, rng: np.random.Generator
) -> tuple[Doubles, Doubles]:
    """Sizes, largest first, and the depth of the layer that each one's centre lies in.

    Every size has its share of the mass in each cubic metre of its layer. `area_mm2` is the
    slope's area over the volume of a rock of size 1.
    """
    top_mm = material.sieves_mm[-1]
    edges_mm = np.geomspace(max(top_mm, grit_mm), grit_mm, 200)
    shares = -np.diff(np.interp(edges_mm, material.sieves_mm, material.shares))
    sizes_mm = np.sqrt(edges_mm[1:] * edges_mm[:-1])
    layers_mm = np.minimum(_LAYERS * sizes_mm, bed_mm + sizes_mm)
    counts = rng.poisson(SOLID_SHARE * shares * area_mm2 * layers_mm / sizes_mm**3)
    within_class = (edges_mm[0] / edges_mm[1]) ** rng.uniform(-0.5, 0.5, counts.sum())
    return np.repeat(sizes_mm, counts) * within_class, np.repeat(layers_mm, counts)


def _bed_depths(patchiness: Floats, fines_share: float) -> Floats:
    """In rock sizes. Fines reach the surface on their share of the slope, and sink elsewhere."""
    level = np.quantile(patchiness[::4, ::4], fines_share)
    return np.asarray(1.3 * np.tanh(0.45 * np.maximum(patchiness - level, 0) ** 1.5), np.float32)


def _lying_rotations(rng: np.random.Generator, count: int) -> Doubles:
    """Any heading, and mostly lying on the flat side."""
    quaternions = rng.normal(size=(4, count)) * np.array([[1], [0.36], [0.36], [1]])
    w, x, y, z = quaternions / np.linalg.norm(quaternions, axis=0)
    half = [
        [0.5 - y * y - z * z, x * y - z * w, x * z + y * w],
        [x * y + z * w, 0.5 - x * x - z * z, y * z - x * w],
        [x * z - y * w, y * z + x * w, 0.5 - x * x - y * y],
    ]
    return np.ascontiguousarray(2 * np.array(half).transpose(2, 0, 1))
