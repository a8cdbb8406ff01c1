"""A scene's picture, with the truth about it."""

from dataclasses import dataclass

import numpy as np

from edge.arrays import Image, Labels
from edge.simulation.camera import Camera
from edge.simulation.finish import apply_finish
from edge.simulation.lighting import photograph
from edge.simulation.marks import Mark, lay_balls, slope_marks
from edge.simulation.material import DENSITY_KG_PER_MM3, Material
from edge.simulation.pile import build_pile
from edge.simulation.raster import rasterise
from edge.simulation.scene import Scene
from edge.simulation.shapes import stock


@dataclass(frozen=True)
class Rock:
    label: int
    sieve_mm: float
    mass_kg: float
    colour_class: int
    """0 for the look's `rock_rgb`, 1 for its `waste_rgb`."""
    visible_px: int


@dataclass(frozen=True)
class Rendering:
    image: Image
    labels: Labels
    """Every rock that shows, however little of it. Fines and scale balls are 0."""
    rocks: list[Rock]
    """`rocks[i]` has label i + 1. A placed boulder is the first."""
    truth: Material
    mm_per_px: float
    """On the slope at the centre of the picture."""
    marks: list[Mark]
    """The scale of the slope's plane."""
    balls: list[Mark]
    """The scale balls as they appear. They lie on top of the rocks, nearer than the plane."""


def render(scene: Scene) -> Rendering:
    """The same scene always gives the same result."""
    rng = np.random.default_rng(scene.seed)
    look, camera, material = scene.look, Camera.of(scene), Material.of(scene)
    # In coarse steps, so that many looks share a stock of shapes.
    shapes = stock(round(look.roundness * 4) / 4, round(look.flatness * 5) / 5)
    pile = build_pile(scene, material, shapes, camera, rng)
    rocks = pile.rocks._replace(
        centres_mm=camera.from_slope(pile.rocks.centres_mm),
        rotations=camera.rotation @ pile.rocks.rotations,
    )
    is_waste = rng.random(len(rocks.sizes_mm)) < look.waste_share

    surface = rasterise(camera, pile, rocks, shapes, look.roughness * (1 - look.roundness))
    finish = apply_finish(surface, camera, rocks, shapes, look, is_waste, pile.grit_mm, rng)
    balls = lay_balls(surface, finish, camera, scene.ball_mm) if scene.ball_mm else []
    image = photograph(surface.nearness, finish, camera, look)

    areas_px = np.bincount(surface.rock_ids.ravel() + 1, minlength=len(is_waste) + 1)[1:]
    seen = np.flatnonzero(areas_px)
    label_of = np.zeros(len(is_waste) + 1, np.int32)  # the spare last entry serves BED, -1
    label_of[seen] = np.arange(1, len(seen) + 1)
    masses_kg = DENSITY_KG_PER_MM3 * shapes.volumes[rocks.shape_ids] * rocks.sizes_mm**3
    columns = label_of, rocks.sizes_mm, masses_kg, is_waste.astype(int), areas_px
    visible = [Rock(*row) for row in zip(*(c[seen].tolist() for c in columns), strict=True)]
    labels = label_of[surface.rock_ids]
    return Rendering(image, labels, visible, material, scene.mm_per_px, slope_marks(camera), balls)
