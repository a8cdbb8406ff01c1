"""What each pixel sees: the bed of fines, or one face of one rock."""

import math
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.arrays import Doubles, Floats, Labels
from edge.jit import kernel
from edge.simulation.camera import Camera
from edge.simulation.pile import Pile, Rocks
from edge.simulation.shapes import FACES, Shapes
from edge.simulation.textures import sample, textures

BED = -1
_BED_GRID = 200  # the bed is smooth, so it is traced at this many columns and enlarged


class Surface(NamedTuple):
    nearness: Floats
    """One over the depth in millimetres. On a plane it is linear in the pixel's position."""
    rock_ids: Labels
    face_ids: NDArray[np.uint8]


def rasterise(camera: Camera, pile: Pile, rocks: Rocks, shapes: Shapes, rough: float) -> Surface:
    """`rocks` are the pile's, in camera axes."""
    size = camera.width_px, camera.height_px
    bed = _trace_bed(camera, pile.bed_mm, pile.corner_mm, pile.cell_mm)
    nearness = np.asarray(cv2.resize(bed, size, interpolation=cv2.INTER_CUBIC), np.float32)
    surface = Surface(
        nearness, np.full(nearness.shape, BED, np.int32), np.zeros(nearness.shape, np.uint8)
    )
    # Highest first, so that most of what is hidden is skipped unseen.
    order = np.argsort(pile.rocks.centres_mm[:, 2] - 0.5 * rocks.sizes_mm)
    _draw_rocks(surface, camera.focal_px, rocks, shapes, order, textures().warp, rough)
    return surface


@kernel
def _trace_bed(camera: Camera, bed_mm: Floats, corner_mm: Doubles, cell_mm: float) -> Floats:
    rows = max(round(_BED_GRID * camera.height_px / camera.width_px), 2)
    nearness = np.empty((rows, _BED_GRID), np.float32)
    cos, sin = camera.rotation[1, 1], camera.rotation[1, 2]
    highest = bed_mm.min()
    for row in range(rows):
        v = ((row + 0.5) / rows - 0.5) * camera.height_px / camera.focal_px
        descent = v * sin + cos
        for col in range(_BED_GRID):
            u = ((col + 0.5) / _BED_GRID - 0.5) * camera.width_px / camera.focal_px
            depth = (highest + camera.range_mm * cos) / descent
            for _ in range(24):
                x = (u * depth - corner_mm[0]) / cell_mm
                y = (v * depth * cos - (depth - camera.range_mm) * sin - corner_mm[1]) / cell_mm
                x = min(max(x, 0), bed_mm.shape[1] - 1.001)
                y = min(max(y, 0), bed_mm.shape[0] - 1.001)
                i, j = int(y), int(x)
                upper = bed_mm[i, j] + (x - j) * (bed_mm[i, j + 1] - bed_mm[i, j])
                lower = bed_mm[i + 1, j] + (x - j) * (bed_mm[i + 1, j + 1] - bed_mm[i + 1, j])
                gap = upper + (y - i) * (lower - upper) - depth * descent + camera.range_mm * cos
                depth += 0.6 * gap
                if abs(gap) < 0.05 * cell_mm:
                    break
            nearness[row, col] = 1 / depth
    return nearness


@kernel
def _draw_rocks(
    surface: Surface,
    focal_px: float,
    rocks: Rocks,
    shapes: Shapes,
    order: NDArray[np.int64],
    warp: Floats,
    rough: float,
) -> None:
    nearness, rock_ids, face_ids = surface
    height, width = nearness.shape
    planes, faces = np.empty((FACES, 3)), np.empty(FACES, np.uint8)
    for rock in order:
        left, top, right, bottom, nearest_mm = _bounds(rocks, shapes, rock)
        if nearest_mm <= 0:
            continue
        size_px = rocks.sizes_mm[rock] * focal_px / rocks.centres_mm[rock, 2]
        bend_px = (0.012 + 0.022 * rough) * size_px
        pad = 2 * bend_px
        x0, y0 = left * focal_px + width / 2, top * focal_px + height / 2
        x1, y1 = right * focal_px + width / 2, bottom * focal_px + height / 2
        texels = 70 / size_px
        fronts = -1
        for y in range(max(int(y0 - pad), 0), min(int(y1 + pad) + 1, height)):
            for x in range(max(int(x0 - pad), 0), min(int(x1 + pad) + 1, width)):
                seen = nearness[y, x]
                if seen * nearest_mm > 1:
                    continue
                if fronts < 0:
                    fronts = _project_faces(rocks, shapes, rock, planes, faces)
                # Bending the rays makes straight edges ragged, in the labels as in the picture.
                du, dv, _, _ = sample(warp, (x - x0) * texels + 37 * rock, (y - y0) * texels + rock)
                u = (x + 0.5 - width / 2 + bend_px * du) / focal_px
                v = (y + 0.5 - height / 2 + bend_px * dv) / focal_px
                entry, face = math.inf, 0
                for i in range(fronts):
                    crossing = planes[i, 0] * u + planes[i, 1] * v + planes[i, 2]
                    face = i if crossing < entry else face
                    entry = min(entry, crossing)
                if entry <= seen:
                    continue
                for i in range(fronts, FACES):
                    if planes[i, 0] * u + planes[i, 1] * v + planes[i, 2] > entry:
                        break
                else:
                    nearness[y, x], rock_ids[y, x], face_ids[y, x] = entry, rock, faces[face]


@kernel
def turn(rotation: Doubles, x: float, y: float, z: float) -> tuple[float, float, float]:
    return (
        rotation[0, 0] * x + rotation[0, 1] * y + rotation[0, 2] * z,
        rotation[1, 0] * x + rotation[1, 1] * y + rotation[1, 2] * z,
        rotation[2, 0] * x + rotation[2, 1] * y + rotation[2, 2] * z,
    )


@kernel
def _bounds(rocks: Rocks, shapes: Shapes, rock: int) -> tuple[float, float, float, float, float]:
    """The box around a rock's rays, and the depth of its nearest corner."""
    corners, rotation = shapes.corners[rocks.shape_ids[rock]], rocks.rotations[rock]
    size, (cx, cy, cz) = rocks.sizes_mm[rock], rocks.centres_mm[rock]
    left, top, right, bottom, nearest = math.inf, math.inf, -math.inf, -math.inf, math.inf
    for i in range(len(corners)):
        x, y, z = turn(rotation, corners[i, 0], corners[i, 1], corners[i, 2])
        depth = cz + size * z
        u, v = (cx + size * x) / depth, (cy + size * y) / depth
        left, top, right, bottom = min(left, u), min(top, v), max(right, u), max(bottom, v)
        nearest = min(nearest, depth)
    return left, top, right, bottom, nearest


@kernel
def _project_faces(
    rocks: Rocks, shapes: Shapes, rock: int, planes: Doubles, faces: NDArray[np.uint8]
) -> int:
    """Write each face's nearness as a function of the ray, and count those facing us, put first."""
    own, rotation = shapes.planes[rocks.shape_ids[rock]], rocks.rotations[rock]
    cx, cy, cz = rocks.centres_mm[rock]
    fronts, backs = 0, 0
    for face in range(FACES):
        x, y, z = turn(rotation, own[face, 0], own[face, 1], own[face, 2])
        offset = own[face, 3] * rocks.sizes_mm[rock] + x * cx + y * cy + z * cz
        if offset < 0:
            slot, fronts = fronts, fronts + 1
        else:
            slot, backs = FACES - 1 - backs, backs + 1
        planes[slot, 0], planes[slot, 1], planes[slot, 2] = x / offset, y / offset, z / offset
        faces[slot] = face
    return fronts
