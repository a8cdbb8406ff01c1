"""Real and made-up rocks, half buried in real and made-up fines.

Photos of blasted piles hold few fines and one kind of stone. These pictures fill that gap.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from edge.arrays import Floats, Mask
from edge.training.augment import without_specks
from edge.training.picture import IGNORE, Picture
from edge.training.textures import log_uniform, markings, noise, swell

_SIDE_PX = 512
_SHAPE = (_SIDE_PX, _SIDE_PX)


@dataclass(frozen=True)
class _Rock:
    colour: Floats
    mask: Mask
    shaded: bool  # a photo brings its own shading


class Collages:
    def __init__(self, photos: list[Picture]) -> None:
        self._photos = photos
        self._cut_outs = [rock for photo in photos for rock in _cut_outs(photo)]
        self._fines = [patch for photo in photos for patch in _fines_patches(photo)]

    def make(self, rng: Generator) -> Picture:
        stone = np.exp(rng.normal(0, 0.04, 3) + np.array([-1, 0, 0.6]) * rng.normal(0.08, 0.1))
        stone *= rng.uniform(90, 160)
        ground = self._ground(rng, stone)
        ground_px = noise(rng, _SHAPE, 2.5, rng.uniform(1, 4)) * np.float32(rng.uniform(0.3, 3))
        ground_px += noise(rng, _SHAPE, 0.5, rng.uniform(1, 2)) * np.float32(rng.uniform(0.1, 0.6))
        colour, top_px = ground.copy(), ground_px.copy()
        labels, shading = np.zeros(_SHAPE, np.int32), np.ones(_SHAPE, np.float32)
        real_share, burial = rng.choice([0, 0, 0.4, 1]), rng.uniform(0, 0.6)
        variety, dusting = rng.uniform(0.03, 0.3), rng.uniform(-0.3, 0.9)
        for label, size_px in enumerate(_sizes_px(rng), 1):
            if self._cut_outs and rng.random() < real_share:
                rock = _resized(self._cut_outs[rng.integers(len(self._cut_outs))], size_px)
            else:
                rock = _pebble(rng, size_px)
            here, part = _find_room(rng, rock.mask, labels)
            dome = _dome_px(rock.mask) * rng.uniform(0.5, 1)
            height = (dome - dome.max() * rng.uniform(0, burial) + ground_px[here].mean())[part]
            seen = rock.mask[part] & (height > top_px[here])
            tint = stone * np.exp(rng.normal(0, variety) + rng.normal(0, variety / 6, 3))
            near_ground = np.exp(-np.abs(height - ground_px[here]) / (0.04 * size_px + 0.5))
            patchy = noise(rng, seen.shape, 1.5, 1 + size_px / 80) * 0.35
            dust = (np.clip(near_ground + patchy, 0, 1) * max(dusting, 0))[..., None]
            film = (ground[here] + 2 * ground[here].mean((0, 1))) / 3
            colour[here][seen] = (rock.colour[part] * tint * (1 - dust) + film * dust)[seen]
            top_px[here][seen], labels[here][seen] = height[seen], label
            shading[here][seen] = 0.25 if rock.shaded else 1
        lit = colour * _light(rng, top_px, shading)[..., None]
        image = np.clip(cv2.GaussianBlur(lit, (0, 0), rng.uniform(0.45, 1.0)), 0, 255)
        return Picture("collage", image.astype(np.uint8), without_specks(labels))

    def _ground(self, rng: Generator, stone: Floats) -> Floats:
        kind = rng.random()
        if kind < 0.25 and self._fines:
            texture = _quilt(rng, self._fines[rng.integers(len(self._fines))])
        elif kind < 0.4:  # a pile from so far away that its rocks are grit
            photo = self._photos[rng.integers(len(self._photos))]
            largest_px = np.sqrt(np.bincount(photo.labels.ravel(), minlength=2)[1:IGNORE].max() + 1)
            zoom = np.clip(rng.uniform(6, 11) / largest_px, 0.03, 0.15)
            filled = photo.image.copy()
            filled[photo.labels == IGNORE] = photo.image.mean((0, 1))
            far = cv2.resize(filled, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
            texture = _quilt(rng, (far / far.mean((0, 1))) ** rng.uniform(0.4, 1))
        else:
            grain = noise(rng, _SHAPE, rng.choice([0, 0.5, 0.5, 1]), rng.uniform(0.8, 2.8))
            grit = noise(rng, _SHAPE, 0.5, rng.uniform(2, 3.5))
            strength = log_uniform(rng, 0.04, 0.3) * np.exp(0.3 * swell(rng, _SHAPE, 5))
            specks = np.sign(grit) * np.clip(np.abs(grit) - 1.3, 0, 0.5) * rng.uniform(0, 1)
            texture = np.exp(grain * strength + specks)[..., None]
        damp = np.exp(noise(rng, _SHAPE, 2.0, rng.uniform(2, 6)) * rng.uniform(0.02, 0.16))
        tint = stone * np.exp(
            rng.normal(-0.08, 0.18) + np.array([-1, 0, 0.6]) * rng.normal(0.04, 0.07)
        )
        return np.asarray(texture * damp[..., None] * tint, np.float32)


def _cut_outs(photo: Picture) -> list[_Rock]:
    """Large rocks that are nearly convex, and so probably whole."""
    rocks = []
    for label in np.flatnonzero(np.bincount(photo.labels.ravel())[1:IGNORE] > 4000)[:25] + 1:
        mask = (photo.labels == label).view(np.uint8)
        x, y, width, height = cv2.boundingRect(mask)
        box = np.s_[y : y + height, x : x + width]
        hull = cv2.contourArea(cv2.convexHull(cv2.findNonZero(mask[box])))
        if mask[box].sum() > 0.92 * hull:
            inner = cv2.erode(mask[box], np.ones((3, 3), np.uint8)) > 0
            colour = photo.image[box] / photo.image[box][inner].mean(0, dtype=np.float32)
            rocks.append(_Rock(colour, inner, shaded=True))
    return rocks


def _fines_patches(photo: Picture) -> list[Floats]:
    """Lit squares that hold next to no outlined rock."""
    side = 64
    patches = []
    for y in range(0, photo.labels.shape[0] - side, side):
        for x in range(0, photo.labels.shape[1] - side, side):
            box = np.s_[y : y + side, x : x + side]
            if (photo.labels[box] > 0).mean() < 0.03 and photo.image[box].mean() > 60:
                patches.append(photo.image[box] / photo.image[box].mean((0, 1), dtype=np.float32))
    return patches[:: len(patches) // 6 + 1]


def _quilt(rng: Generator, patch: Floats) -> Floats:
    """Cover the picture with a small patch, mirrored and warped so that it does not repeat."""
    y, x = np.indices(_SHAPE, np.float32)
    x, y = (axis + noise(rng, _SHAPE, 4.0, 4) * 14 for axis in (x, y))
    source = patch.astype(np.float32)
    return np.asarray(cv2.remap(source, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT))


def _sizes_px(rng: Generator) -> list[float]:
    """Lengths from large to small, covering anything from none of the ground to all of it."""
    largest, left = log_uniform(rng, 50, 420), rng.uniform(-0.05, 1.3) * _SIDE_PX**2
    sizes: list[float] = []
    skew = rng.uniform(1.2, 3.5)
    while left > 0 and len(sizes) < 260:
        sizes.append(11 * (largest / 11) ** (rng.random() ** skew))
        left -= 0.5 * sizes[-1] ** 2
    return sorted(sizes, reverse=True)


def _resized(rock: _Rock, size_px: float) -> _Rock:
    zoom = size_px / max(rock.mask.shape)
    size = tuple(max(round(side * zoom), 4) for side in rock.mask.shape[::-1])
    colour = cv2.resize(rock.colour, size, interpolation=cv2.INTER_AREA)
    mask = cv2.resize(rock.mask.astype(np.float32), size) > 0.5
    return _Rock(np.asarray(colour), mask, shaded=True)


def _pebble(rng: Generator, size_px: float) -> _Rock:
    """A convex stone, anywhere from angular to worn."""
    side, corners = int(size_px * 1.15) + 4, int(rng.integers(5, 11))
    around = (np.arange(corners) + rng.uniform(-0.4, 0.4, corners)) * 2 * np.pi / corners
    points = (np.cos(around) + 1j * np.sin(around) * rng.uniform(0.4, 1)) * size_px * 0.55
    points = points * rng.uniform(0.85, 1, corners) * np.exp(1j * rng.uniform(0, np.pi))
    polygon = np.column_stack([points.real, points.imag]) + side / 2
    canvas = np.zeros((side, side), np.float32)
    cv2.fillConvexPoly(canvas, cv2.convexHull(polygon.round().astype(np.int32)), (1,))
    wear = int(size_px * rng.uniform(0.02, 0.22)) | 1
    worn = cv2.blur(cv2.blur(canvas, (wear, wear)), (wear, wear))
    surface = noise(rng, canvas.shape, 1.0) * np.float32(rng.uniform(0.01, 0.07))
    for _ in range(rng.integers(3)):
        surface += markings(rng, canvas.shape) * np.float32(rng.uniform(0.3, 1))
    colour = np.exp(surface[..., None] * rng.normal(1, 0.12, 3).astype(np.float32))
    return _Rock(colour, worn > 0.5, shaded=False)


def _dome_px(mask: Mask) -> Floats:
    inside = cv2.distanceTransform(np.pad(mask, 1).view(np.uint8), cv2.DIST_L2, 0)[1:-1, 1:-1]
    radius = max(float(inside.max()), 1)
    soft = cv2.blur(inside, (int(radius * 0.6) | 1,) * 2)
    inside = np.minimum(inside, soft) / radius
    return np.asarray(np.sqrt(inside * (2 - inside)) * radius, np.float32)


def _find_room(
    rng: Generator, mask: Mask, labels: np.ndarray
) -> tuple[tuple[slice, slice], tuple[slice, slice]]:
    """The emptiest of a few places: its part of the picture, and the part of the rock in it."""
    height, width = mask.shape
    places = []
    for y, x in rng.integers(0, _SIDE_PX, (6, 2)) - [height // 2, width // 2]:
        top, left = max(y, 0), max(x, 0)
        bottom, right = min(y + height, _SIDE_PX), min(x + width, _SIDE_PX)
        here = slice(top, bottom), slice(left, right)
        places.append((here, (slice(top - y, bottom - y), slice(left - x, right - x))))
    return min(places, key=lambda place: np.count_nonzero(labels[place[0]]) / labels[place[0]].size)


def _light(rng: Generator, top_px: Floats, shading: Floats) -> Floats:
    """Slope shading, dark crevices and cast shadows, from overcast to one low lamp."""
    angle, low = rng.uniform(0, 2 * np.pi), rng.uniform(0.1, 1.2)
    dy, dx = np.gradient(cv2.GaussianBlur(top_px, (0, 0), 0.8))
    facing = (1 + low * (dx * np.cos(angle) + dy * np.sin(angle))) / np.sqrt(1 + dx * dx + dy * dy)
    light = 1 + (np.clip(facing, 0, 1.5) - 0.9) * shading * rng.uniform(0.1, 0.7)
    for reach in (2, 7):
        sunk = np.clip((cv2.GaussianBlur(top_px, (0, 0), reach) - top_px) / reach, 0, 1)
        light *= 1 - sunk * rng.uniform(0, 0.6)
    shadow = np.zeros(_SHAPE, np.float32)
    for step in (2, 4, 7, 11, 16):
        shift = np.array([[1, 0, step * np.cos(angle)], [0, 1, step * np.sin(angle)]])
        moved = cv2.warpAffine(top_px, shift, _SHAPE, borderMode=cv2.BORDER_REPLICATE)
        shadow = np.maximum(shadow, np.clip((moved - top_px - step / low) / 3, 0, 1))
    soft = cv2.GaussianBlur(shadow, (0, 0), rng.uniform(0.6, 3))
    return np.asarray(light * (1 - soft * rng.uniform(0, 0.7)), np.float32)
