"""Frames to fit on, each with the kind of every pixel. All kinds pass through the same camera."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from edge.arrays import Floats, Image
from edge.simulation import Boulder, Scene, random_look, random_scene, render
from edge.training.picture import IGNORE, Picture
from edge.training.scene import things
from edge.training.scene.things import Shape
from edge.training.textures import log_uniform, markings, noise, swell
from edge.vision.scene.cells import BARE, FINES, FOREIGN, PILE
from edge.vision.scene.glance import gaussian, shrink

_SHAPES = (384, 512), (512, 384), (320, 576), (256, 256), (224, 320), (288, 384)


@dataclass(frozen=True)
class Stock:
    photos: Sequence[Picture]
    piles: Sequence[Picture]
    """Simulated."""
    fines: Sequence[Picture]
    """Simulated, with next to no rock."""


def simulated_pile(seed: int, width_px: int = 640, height_px: int = 480) -> Picture:
    """One in five has a boulder that fills much of the view, and one in five is gravel in sand."""
    scene = random_scene(seed, width_px, height_px)
    if seed % 5 == 0:
        size_mm = min(scene.mm_per_px * height_px * 0.8, scene.range_mm / 1.6, 5000)
        scene = scene.model_copy(update={"boulder": Boulder(size_mm=size_mm)})
    if seed % 5 == 1:
        look = scene.look.model_copy(update={"roundness": 1.0, "variation": 0.9})
        scene = scene.model_copy(update={"look": look, "fines_share": 0.3 + seed % 4 / 10})
    return _picture(scene)


def simulated_fines(seed: int, width_px: int = 640, height_px: int = 480) -> Picture:
    size = {"width_px": width_px, "height_px": height_px, "range_mm": 2000 + seed % 7 * 500}
    material = {"p50_mm": 20 + seed % 3 * 30, "fines_share": 0.95}
    return _picture(Scene(seed=seed, look=random_look(seed), **size, **material))


def _picture(scene: Scene) -> Picture:
    rendering = render(scene)
    return Picture(str(scene.seed), rendering.image, rendering.labels)


def pick(rng: Generator, pictures: Sequence[Picture]) -> Picture:
    return pictures[int(rng.integers(len(pictures)))]


def window(rng: Generator, picture: Picture, shape: Shape, closest: float) -> Picture:
    """A part of the picture at `shape`, magnified up to `closest` times more than the whole."""
    image, labels = picture.image, picture.labels
    if rng.random() < 0.25:
        image, labels = np.rot90(image), np.rot90(labels)
    reach = min(labels.shape[0] / shape[0], labels.shape[1] / shape[1])
    reach /= log_uniform(rng, 1, closest) if rng.random() < 0.6 else 1
    height, width = int(shape[0] * reach), int(shape[1] * reach)
    top, left = rng.integers(0, np.subtract(labels.shape, (height, width)) + 1)
    part = np.s_[top : top + height, left : left + width]
    side = int(rng.choice([-1, 1]))
    image, labels = image[part][:, ::side].copy(), labels[part][:, ::side].copy()
    size = shape[1], shape[0]
    return Picture(
        picture.name,
        shrink(image, size) if reach > 1 else np.asarray(cv2.resize(image, size)),
        np.asarray(cv2.resize(labels, size, interpolation=cv2.INTER_NEAREST)),
    )


def rock(rng: Generator, stock: Stock, shape: Shape) -> Floats:
    kind = rng.random()
    if kind < 0.12:  # far away, or several pictures side by side
        count = int(rng.integers(2, 5))
        tile = shape[0] // count + 1, shape[1] // count + 1
        pictures = stock.photos if rng.random() < 0.75 else stock.piles
        tiles = [window(rng, pick(rng, pictures), tile, 1.5).image for _ in range(count**2)]
        rows = [np.hstack(tiles[k::count]) for k in range(count)]
        return np.vstack(rows)[: shape[0], : shape[1]].astype(np.float32)
    pictures, closest = (stock.photos, 4) if kind < 0.68 else (stock.piles, 1.8)
    part = window(rng, pick(rng, pictures), shape, closest)
    pixels, stone = part.image.astype(np.float32), part.labels % 251
    if rng.random() < 0.3:  # stones of mixed kinds
        tint = rng.normal(0, rng.uniform(0, 0.25), (251, 1)) + rng.normal(0, 0.05, (251, 3))
        pixels *= np.exp(tint, dtype=np.float32)[stone]
        pixels *= np.exp(markings(rng, shape) * (stone % 2).astype(np.float32))[..., None]
    if rng.random() < 0.15:  # half buried
        kept = (rng.random(251) < rng.uniform(0.5, 1))[stone] & (part.labels % IGNORE > 0)
        cover = gaussian(kept.astype(np.float32), 0.8)[..., None]
        sand = window(rng, pick(rng, stock.fines), shape, 1.5).image.astype(np.float32)
        sand *= pixels.mean(axis=(0, 1)) / sand.mean(axis=(0, 1)) * rng.uniform(0.8, 1.2)
        sand *= 1 - rng.uniform(0, 0.9) * np.roll(gaussian(cover, 2), 2, 0)[..., None]
        pixels = sand + (pixels - sand) * cover
    return pixels


def frame(rng: Generator, stock: Stock) -> tuple[Image, NDArray[np.uint8]]:
    shape = _SHAPES[rng.integers(len(_SHAPES))]
    draw, kinds = rng.random(), np.full(shape, PILE, np.uint8)
    if draw < 0.46:
        pixels = rock(rng, stock, shape)
        # The photos' scale balls are painted red. Small ones belong to a pile, large ones do not.
        painted = (pixels[..., 2] > 200) & (pixels[..., 1] < 50)
        kinds[painted] = FOREIGN if painted.mean() > 0.06 else PILE
        if draw < 0.09:
            hidden = things.silhouette(rng, shape)
            pixels[hidden], kinds[hidden] = things.clutter(rng, shape)[hidden], FOREIGN
    elif draw < 0.52:
        pixels = window(rng, pick(rng, stock.fines), shape, 1.5).image.astype(np.float32)
        kinds[:] = FINES
    elif draw < 0.55:
        pixels, kinds[:] = gaussian(rock(rng, stock, shape), log_uniform(rng, 3, 10)), BARE
    elif draw < 0.69:
        pixels, kinds[:] = (things.bare if draw < 0.655 else things.static)(rng, shape), BARE
    else:
        makers = [things.clutter, things.creature] if draw < 0.89 else things.PATTERNS
        pixels, kinds[:] = makers[rng.integers(len(makers))](rng, shape), FOREIGN
    return photograph(rng, pixels), kinds


def photograph(rng: Generator, pixels: Floats) -> Image:
    """Through a lamp, air, a lens and a sensor that are at times poor, but still usable."""
    shape = pixels.shape[:2]
    pixels = pixels.clip(0, 255)
    if rng.random() < 0.4:
        pixels = gaussian(pixels, log_uniform(rng, 0.4, 1.3))
    if rng.random() < 0.35:
        pixels += (np.float32(rng.uniform(90, 200)) - pixels) * np.float32(rng.uniform(0.1, 0.5))
    if rng.random() < 0.4:
        pixels *= np.exp(swell(rng, shape, 3) * rng.uniform(0.1, 0.4))[..., None]
    grey = np.tile([0.11, 0.59, 0.3], (3, 1))
    mix = grey + (np.eye(3) - grey) * (0 if rng.random() < 0.35 else rng.uniform(0.6, 1.6))
    black = np.zeros((3, 1))
    if rng.random() < 0.2:  # a coloured lamp, or a camera that exaggerates
        mix, black = mix * np.exp(rng.normal(0, 0.25, (3, 1))), -rng.uniform(0, 50, (3, 1))
    exposure = log_uniform(rng, 0.25, 1) if rng.random() < 0.35 else rng.uniform(0.8, 1.35)
    exposure = max(exposure, 25 / (pixels[::8, ::8].mean() + 5))
    pixels = np.asarray(cv2.transform(pixels, np.hstack([mix, black]) * exposure))
    if rng.random() < 0.5:
        sigma = log_uniform(rng, 0.7, 10) * exposure**0.7
        pixels += noise(rng, shape, 0.0, rng.uniform(0.6, 1.2))[..., None] * np.float32(sigma)
    image = pixels.clip(0, 255).astype(np.uint8)
    if rng.random() < 0.4:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(40, 95))]
        encoded = cv2.imencode(".jpg", image, quality)[1]
        image = np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))
    return image
