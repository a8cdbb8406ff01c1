"""One light with its shadows, a little from everywhere else, and the camera's exposure."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from edge.arrays import Doubles, Floats, Image
from edge.jit import kernel
from edge.simulation.camera import Camera
from edge.simulation.finish import Finish, unit
from edge.simulation.scene import Look

_SUN_RANGES = 1000
_SHADOW_STEPS = 14


class _Light(NamedTuple):
    at_mm: Doubles
    ambient: float
    wetness: float


def photograph(nearness: Floats, finish: Finish, camera: Camera, look: Look) -> Image:
    angle, bearing = math.radians(look.light_angle_deg), math.radians(look.light_bearing_deg)
    aside = math.sin(angle)
    towards = np.array([aside * math.sin(bearing), -aside * math.cos(bearing), -math.cos(angle)])
    distance_mm = camera.range_mm * (0.9 if look.light == "lamp" else _SUN_RANGES)
    at_mm = towards * distance_mm + [0, 0, camera.range_mm]
    light = _Light(at_mm, look.ambient, look.wetness)

    lit = np.asarray(cv2.GaussianBlur(_lit(nearness, camera, at_mm), (3, 3), 0.7), np.float32)
    radiance = _radiance(nearness, finish, lit, _openness(nearness, camera), camera, light)
    # Softening stands in for the lens, and for the several rays that a pixel would gather.
    grey: Floats = np.sqrt(cv2.GaussianBlur(radiance, (3, 3), 0.5), dtype=np.float32)
    grey *= look.brightness / max(float(grey[::4, ::4].mean()), 1e-6)
    # Highlights roll off, as a camera's do.
    grey -= 0.45 * np.maximum(grey - 0.8, 0)
    return np.asarray(cv2.convertScaleAbs(grey, alpha=255), np.uint8)


def _openness(nearness: Floats, camera: Camera) -> Floats:
    """How much stray light reaches each pixel: less, the deeper it lies below its neighbours."""
    size = camera.width_px, camera.height_px
    rays = (np.arange(camera.height_px) + 0.5 - camera.height_px / 2) / camera.focal_px
    descent = (rays * camera.rotation[1, 2] + camera.rotation[2, 2]).astype(np.float32)
    z_mm = descent[:, None] / nearness
    enclosed = np.zeros_like(z_mm)
    for views in (1 / 250, 1 / 80, 1 / 25):
        radius_mm = views * camera.view_mm
        shrink = min(1.5 * camera.range_mm / camera.focal_px / radius_mm, 1)
        small_size = [max(round(side * shrink), 2) for side in size]
        small = cv2.resize(z_mm, small_size, interpolation=cv2.INTER_AREA)
        around = cv2.resize(cv2.GaussianBlur(small, (0, 0), 1.5), size)
        enclosed += np.clip((z_mm - around) * np.float32(1 / radius_mm), 0, 2)
    return np.asarray(np.exp(-0.6 * enclosed), np.float32)


@kernel
def _lit(nearness: Floats, camera: Camera, at_mm: Doubles) -> Floats:
    """Walk from each pixel towards the light, and see whether the picture's rock is in the way."""
    height, width = nearness.shape
    lit = np.empty((height, width), np.float32)
    focal = camera.focal_px
    first_mm, last_mm = camera.view_mm / 300, camera.view_mm / 4
    growth = (last_mm / first_mm) ** (1 / _SHADOW_STEPS)
    for row in range(height):
        for col in range(width):
            z = 1 / nearness[row, col]
            x, y = (col + 0.5 - width / 2) / focal * z, (row + 0.5 - height / 2) / focal * z
            lx, ly, lz = unit(at_mm[0] - x, at_mm[1] - y, at_mm[2] - z)
            # Neighbours start at different distances, which hides the steps.
            walked = first_mm * (1 + (growth - 1) * ((2 * col + 3 * (row & 1)) & 3) / 4)
            light = 1.0
            for _ in range(_SHADOW_STEPS):
                depth = z + walked * lz
                scale = focal / depth
                i = int((y + walked * ly) * scale + height / 2)
                j = int((x + walked * lx) * scale + width / 2)
                if not (0 <= i < height and 0 <= j < width):
                    break
                behind = (depth * nearness[i, j] - 1) * depth - 0.5 * first_mm
                if 0 < behind < last_mm:
                    light = min(light, 1 - behind / (0.12 * walked + first_mm))
                    if light <= 0:
                        break
                walked *= growth
            lit[row, col] = max(light, 0)
    return lit


@kernel
def _radiance(
    nearness: Floats, finish: Finish, lit: Floats, openness: Floats, camera: Camera, light: _Light
) -> Floats:
    albedo, normals = finish
    height, width = nearness.shape
    radiance = np.empty_like(albedo)
    at_x, at_y, at_z = light.at_mm
    aim_x, aim_y, aim_z = unit(at_x, at_y, at_z - camera.range_mm)
    distance = at_x * aim_x + at_y * aim_y + (at_z - camera.range_mm) * aim_z
    for row in range(height):
        for col in range(width):
            u = (col + 0.5 - width / 2) / camera.focal_px
            v = (row + 0.5 - height / 2) / camera.focal_px
            z = 1 / nearness[row, col]
            dx, dy, dz = at_x - u * z, at_y - v * z, at_z - z
            lx, ly, lz = unit(dx, dy, dz)
            beam = max(lx * aim_x + ly * aim_y + lz * aim_z, 0) ** 4
            power = beam * distance**2 / (dx * dx + dy * dy + dz * dz)
            nx, ny, nz = normals[row, col, 0], normals[row, col, 1], normals[row, col, 2]
            facing = max(nx * lx + ny * ly + nz * lz, 0)
            direct = (1 - light.ambient) * lit[row, col] * (0.4 + 0.6 * openness[row, col])
            stray = light.ambient * openness[row, col] * (0.55 - 0.3 * ny - 0.3 * nz)
            diffuse = power * (direct * facing + stray) * (1 - 0.5 * light.wetness)
            glint = 0.0
            if light.wetness > 0:
                hx, hy, hz = unit(lx - u, ly - v, lz - 1)
                mirror = max(nx * hx + ny * hy + nz * hz, 0) ** 16
                glint = light.wetness * power * direct * (0.05 * mirror + 0.9 * mirror**16)
            for c in range(3):
                radiance[row, col, c] = albedo[row, col, c] * diffuse + glint
    return radiance
