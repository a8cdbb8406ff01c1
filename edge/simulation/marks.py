"""Things of known size in the picture, in the form that a camera's `scale` takes."""

from typing import TypedDict

import numpy as np

from edge.simulation.camera import Camera
from edge.simulation.finish import Finish
from edge.simulation.raster import BED, Surface

_PLACES = ((0.22, 0.76), (0.78, 0.72), (0.5, 0.22))  # shares of the width and height
_MARK_MM = 200.0
_BALL_BGR = (0.015, 0.02, 0.6)


class Mark(TypedDict):
    at: list[int]
    px: float
    mm: float


def slope_marks(camera: Camera) -> list[Mark]:
    """The exact scale of the slope's plane, at three places."""
    return [
        _mark(camera, x, y, _MARK_MM, camera.slope_depth_mm(x, y)) for x, y in _places_px(camera)
    ]


def lay_balls(surface: Surface, finish: Finish, camera: Camera, ball_mm: float) -> list[Mark]:
    """Draw three red balls on top of the rocks, and say how large each appears."""
    marks = []
    rows, cols = np.ogrid[: camera.height_px, : camera.width_px]
    rays = (
        np.dstack(np.broadcast_arrays(cols + 0.5, rows + 0.5, 0))
        + camera.ray(0, 0) * camera.focal_px
    )
    rays /= camera.focal_px
    lengths_squared = (rays**2).sum(axis=2)
    radius_mm = ball_mm / 2
    for x, y in _places_px(camera):
        radius_px = radius_mm * camera.focal_px / camera.slope_depth_mm(x, y)
        beneath = np.hypot(cols - x, rows - y) <= max(radius_px, 1)
        depth_mm = 1 / float(surface.nearness[beneath].max()) - 0.3 * radius_mm
        centre = camera.ray(x, y) * depth_mm
        along = rays @ centre
        chord = along**2 - lengths_squared * (centre @ centre - radius_mm**2)
        ball = chord > 0
        depths_mm = (along[ball] - np.sqrt(chord[ball])) / lengths_squared[ball]
        surface.nearness[ball], surface.rock_ids[ball] = 1 / depths_mm, BED
        finish.normals[ball] = (rays[ball] * depths_mm[:, None] - centre) / radius_mm
        finish.albedo[ball] = _BALL_BGR
        marks.append(_mark(camera, x, y, ball_mm, depth_mm))
    return marks


def _places_px(camera: Camera) -> list[tuple[int, int]]:
    return [(round(x * camera.width_px), round(y * camera.height_px)) for x, y in _PLACES]


def _mark(camera: Camera, x: int, y: int, size_mm: float, depth_mm: float) -> Mark:
    return Mark(at=[x, y], px=round(size_mm * camera.focal_px / depth_mm, 3), mm=size_mm)
