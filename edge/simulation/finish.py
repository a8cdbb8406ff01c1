"""The colour and the fine relief of whatever each pixel sees."""

import math
from typing import NamedTuple

import numpy as np

from edge.arrays import Doubles, Floats, Mask
from edge.jit import kernel
from edge.simulation.camera import Camera
from edge.simulation.pile import Rocks
from edge.simulation.raster import BED, Surface, turn
from edge.simulation.scene import Look
from edge.simulation.shapes import Shapes
from edge.simulation.textures import Textures, sample, textures

_GAMMA = 2.0  # near enough to a camera's, and a square root is quick


class Finish(NamedTuple):
    albedo: Floats
    """(height, width, 3), linear, in BGR order."""
    normals: Floats
    """(height, width, 3), of length 1, in camera axes."""


class _Style(NamedTuple):
    fines_bgr: Doubles
    grit_mm: float
    grittiness: float
    grain_mm: float
    mottling: float
    veins: float
    roughness: float
    roundness: float
    dust: float


def apply_finish(
    surface: Surface,
    camera: Camera,
    rocks: Rocks,
    shapes: Shapes,
    look: Look,
    is_waste: Mask,
    grit_mm: float,
    rng: np.random.Generator,
) -> Finish:
    """Also adds the relief of the fines to `surface`."""
    count = len(is_waste)
    tone, warmth = look.variation * rng.normal(size=(2, count, 1)).clip(-2, 2)
    colours = np.where(is_waste[:, None], look.waste_rgb, look.rock_rgb)[:, ::-1] ** _GAMMA
    colours *= np.exp(0.45 * tone + warmth * np.array([-0.16, 0, 0.11]))
    style = _Style(
        np.array(look.fines_rgb[::-1], float) ** _GAMMA,
        min(grit_mm, camera.view_mm / 120),
        3 * (look.grit - 0.6),
        camera.view_mm / 700,
        look.mottling,
        look.veins,
        look.roughness,
        look.roundness,
        look.dust,
    )
    shape = (camera.height_px, camera.width_px, 3)
    finish = Finish(np.empty(shape, np.float32), np.empty(shape, np.float32))
    _finish_bed(finish, surface, camera, style, textures())
    quirks = rng.random((count, 4))
    _finish_rocks(finish, surface, camera, style, textures(), rocks, shapes, colours, quirks)
    return finish


@kernel
def unit(x: float, y: float, z: float) -> tuple[float, float, float]:
    scale = 1 / math.sqrt(x * x + y * y + z * z)
    return x * scale, y * scale, z * scale


@kernel
def _finish_bed(
    finish: Finish, surface: Surface, camera: Camera, style: _Style, maps: Textures
) -> None:
    """Sand with patches of grit, in two sizes, lying on it."""
    albedo, normals = finish
    nearness, rock_ids, _ = surface
    _, fracture, grain, chips = maps
    height, width = nearness.shape
    cos, sin = camera.rotation[1, 1], camera.rotation[1, 2]
    fines_bgr = style.fines_bgr
    for row in range(height):
        for col in range(width):
            if rock_ids[row, col] != BED:
                continue
            depth = 1 / nearness[row, col]
            x = (col - width / 2) / camera.focal_px * depth
            y = (row - height / 2) / camera.focal_px * depth * cos - depth * sin
            sx, sy, speckle, _ = sample(grain, x / style.grain_mm, y / style.grain_mm)
            u, v = x / style.grit_mm, y / style.grit_mm
            lump_x, lump_y, stain, gritty = sample(fracture, 0.9 * u + 0.6 * v, 0.9 * v - 0.6 * u)
            sx, sy = 0.25 * sx + 0.24 * lump_x, 0.25 * sy + 0.24 * lump_y
            tone, lift = 0.95 + 0.15 * speckle + 0.08 * stain - 0.3 * sy, 0.0
            for texels, rarity in ((8.0, 0.3), (3.8, 1.1)):
                cx, cy, own, rise = sample(chips, texels * (u - 0.2 * v), texels * (v + 0.2 * u))
                if own + 0.6 * gritty + style.grittiness > rarity:
                    sx, sy = 0.3 * sx + 0.6 * cx, 0.3 * sy + 0.6 * cy
                    rim = min(max(1.2 + 0.6 * rise - 0.2 * cy, 0.35), 1.15)
                    tone, lift = rim * (1 + 0.25 * math.sin(5 * own)), (2 + rise) / texels
            # Real height, so that each chip casts a shadow.
            nearness[row, col] = 1 / (depth - style.grit_mm * (lift + 0.15 * stain))
            nx, ny, nz = unit(sx, sy * cos - sin, -sy * sin - cos)
            normals[row, col, 0], normals[row, col, 1], normals[row, col, 2] = nx, ny, nz
            for c in range(3):
                albedo[row, col, c] = fines_bgr[c] * max(tone, 0.1)


@kernel
def _finish_rocks(
    finish: Finish,
    surface: Surface,
    camera: Camera,
    style: _Style,
    maps: Textures,
    rocks: Rocks,
    shapes: Shapes,
    colours: Doubles,
    quirks: Doubles,
) -> None:
    albedo, normals = finish
    nearness, rock_ids, face_ids = surface
    _, fracture, grain, _ = maps
    height, width = nearness.shape
    fines_bgr = style.fines_bgr
    angular = (1 - style.roundness) ** 2
    rock, face = BED, 0
    for row in range(height):
        for col in range(width):
            if rock_ids[row, col] == BED:
                continue
            if rock_ids[row, col] != rock or face_ids[row, col] != face:
                rock, face = rock_ids[row, col], face_ids[row, col]
                plane = shapes.planes[rocks.shape_ids[rock], face]
                fx, fy, fz = turn(rocks.rotations[rock], plane[0], plane[1], plane[2])
                # Two directions along the face, turned differently on each rock.
                lean, offset, stained, veined = quirks[rock]
                ax, ay, az = unit(-fz * (lean - 0.5), fz * 0.3, fx * (lean - 0.5) - fy * 0.3)
                bx, by, bz = fy * az - fz * ay, fz * ax - fx * az, fx * ay - fy * ax
                cx, cy, cz = rocks.centres_mm[rock]
                texels = 1 / max(rocks.sizes_mm[rock] / 130, 0.8 * style.grain_mm)
                shift = 997 * offset + 61 * face
                face_tone = 1 + 0.25 * style.mottling * angular * ((shift * 7.3) % 2 - 1)
                hx, hy, hz = shapes.half_axes[rocks.shape_ids[rock]] ** -2
                rotation = rocks.rotations[rock]
            depth = 1 / nearness[row, col]
            x = (col + 0.5 - width / 2) / camera.focal_px * depth - cx
            y = (row + 0.5 - height / 2) / camera.focal_px * depth - cy
            z = depth - cz
            a, b = x * ax + y * ay + z * az, x * bx + y * by + z * bz
            sa, sb, _, _ = sample(fracture, 0.6 * a * texels + shift, b * texels + 3 * shift)
            ga, gb, speckle, cloud = sample(grain, a / style.grain_mm + shift, b / style.grain_mm)
            # Stains and veins run through the stone, so they carry on across its edges.
            _, _, stain, seam = sample(
                fracture, (x + 0.6 * z) * texels + 997 * offset, (y - 0.5 * z) * texels + 997 * lean
            )

            broken = (0.1 + 0.3 * style.roughness) * (1 - 0.6 * style.roundness)
            gritty = 0.06 + 0.17 * style.roughness
            sa, sb = broken * sa + gritty * ga, broken * sb + gritty * gb
            # A worn rock is shaded as the ellipsoid that it is turning into.
            ox, oy, oz = turn(rotation.T, x, y, z)
            ox, oy, oz = unit(*turn(rotation, hx * ox, hy * oy, hz * oz))
            nx, ny, nz = unit(
                ox + angular * (fx - ox) + sa * ax + sb * bx,
                oy + angular * (fy - oy) + sa * ay + sb * by,
                oz + angular * (fz - oz) + sa * az + sb * bz,
            )
            normals[row, col, 0], normals[row, col, 1], normals[row, col, 2] = nx, ny, nz

            patch = min(max(1.5 * (stain + 3 * stained - 2.6), 0), 1) * style.mottling
            tone = 1 + style.mottling * (0.2 * stain + 0.16 * speckle + 0.15 * cloud)
            tone = max(face_tone * (tone + 0.06 * speckle + 0.04 * cloud), 0.15)
            vein = 0.0
            if veined < style.veins:
                across = (x + y * (4 * lean - 2) + z) * texels * (0.005 + 0.025 * offset**2)
                across += 0.07 * seam + 0.015 * stain + offset
                vein = min(max(1.1 + 0.4 * cloud - 24 * abs(across % 1 - 0.5), 0), 0.75)
            dust = min(max(style.dust * (1 - 0.5 * ny - 0.3 * cloud + 0.3 * seam), 0), 0.9)
            for c in range(3):
                rust = 1 + patch * (0.4 * c - 0.35) if lean < 0.5 else 1 + 1.1 * patch
                stone = colours[rock, c] * tone * rust
                stone += vein * ((0.7 if stained < 0.5 else 0.1 * stone) - stone)  # quartz or crack
                albedo[row, col, c] = stone + dust * (fines_bgr[c] * (1 + 0.08 * speckle) - stone)
