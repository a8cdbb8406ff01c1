"""A pinhole camera over a slope.

Slope axes: x to the right, y down the slope, z into the pile; the origin is what the picture's
centre shows. Camera axes: x to the right, y down the picture, z ahead. Both are in millimetres.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from edge.arrays import Doubles
from edge.simulation.scene import Scene


class Camera(NamedTuple):
    width_px: int
    height_px: int
    focal_px: float
    range_mm: float
    view_mm: float
    """The side of a square as large as the view, which sets how fine the detail is."""
    rotation: Doubles
    """Turns slope axes into camera axes."""

    @classmethod
    def of(cls, scene: Scene) -> Self:
        cos, sin = math.cos(math.radians(scene.tilt_deg)), math.sin(math.radians(scene.tilt_deg))
        rotation = np.array([[1, 0, 0], [0, cos, sin], [0, -sin, cos]])
        width, height = scene.width_px, scene.height_px
        view_mm = math.sqrt(width * height) * scene.mm_per_px
        return cls(width, height, scene.focal_px, float(scene.range_mm), view_mm, rotation)

    def ray(self, x_px: float, y_px: float) -> Doubles:
        """The point, in camera axes, that a place in the picture shows at a depth of 1."""
        x_px, y_px = x_px - self.width_px / 2, y_px - self.height_px / 2
        return np.array([x_px / self.focal_px, y_px / self.focal_px, 1])

    def slope_depth_mm(self, x_px: float, y_px: float) -> float:
        normal = self.rotation[:, 2]
        return float(self.range_mm * normal[2] / (self.ray(x_px, y_px) @ normal))

    def on_slope(self, x_px: float, y_px: float) -> Doubles:
        point = self.ray(x_px, y_px) * self.slope_depth_mm(x_px, y_px)
        return (point - [0, 0, self.range_mm]) @ self.rotation

    def from_slope(self, points_mm: Doubles) -> Doubles:
        return np.asarray(points_mm @ self.rotation.T + [0, 0, self.range_mm])
