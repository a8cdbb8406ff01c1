"""Drawn pictures of what is not rock: bare surfaces, patterns, machines and clutter."""

import string
from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from edge.arrays import Floats, Mask
from edge.training.textures import log_uniform, markings, noise, swell
from edge.vision.scene.glance import gaussian

Shape = tuple[int, int]


def paint(rng: Generator) -> Floats:
    """A BGR colour, as often dull as vivid."""
    vividness = rng.choice([0.05, 0.25, 1.0])
    colour = rng.uniform(15, 235) * (1 - vividness) + vividness * rng.uniform(0, 255, 3)
    return np.asarray(colour, np.float32)


def bare(rng: Generator, shape: Shape) -> Floats:
    """Concrete, shotcrete, a floor, a cloud or plain noise."""
    relief = np.zeros(shape, np.float32)
    for _ in range(rng.integers(0, 4)):
        slope = float(rng.choice([0.0, 1.0, 1.5, 2.0, 4.0]))
        stretch = log_uniform(rng, 1, 8) if rng.random() < 0.2 else 1
        field = noise(rng, shape, slope, log_uniform(rng, 0.7, 8), stretch)
        if rng.random() < 0.25:  # lumps lit from one side
            field = np.asarray(cv2.Sobel(cv2.GaussianBlur(field, (0, 0), 1.5), -1, 0, 1))
            field /= field.std()
        relief += field * log_uniform(rng, 0.01, 0.3)
    if rng.random() < 0.3:  # stains of every size, or grain of just one
        sigmas_px = np.exp(rng.uniform(np.log(0.4), np.log(6), rng.integers(1, 4)))
        fields = [gaussian(noise(rng, shape, 0.0), sigma) for sigma in sigmas_px]
        relief = np.sum([f / f.std() for f in fields], axis=0) * log_uniform(rng, 0.02, 0.25)
    if rng.random() < 0.25:
        relief += markings(rng, shape)
    if rng.random() < 0.25:
        for _ in range(rng.integers(1, 8)):  # cracks
            steps = rng.normal(rng.normal(0, 8, 2), 5, (30, 2))
            path = (rng.random(2) * shape[::-1] + steps.cumsum(axis=0)).astype(np.int32)
            cv2.polylines(relief, [path], False, (rng.uniform(-1, -0.2),), int(rng.integers(1, 3)))
    relief += swell(rng, shape, 3) * rng.uniform(0, 0.25)
    colour = rng.uniform(50, 190) * np.exp(rng.normal(0, 0.06, 3))
    return np.asarray(np.exp(relief)[..., None] * colour.astype(np.float32))


def static(rng: Generator, shape: Shape) -> Floats:
    """Random pixels or blocks, as from a broken sensor or decoder."""
    if rng.random() < 0.4:
        field = gaussian(rng.standard_normal(shape, np.float32), log_uniform(rng, 0.3, 3))
        return np.dstack([rng.uniform(60, 180) + field / field.std() * rng.uniform(5, 50)] * 3)
    grain = log_uniform(rng, 1, 24) if rng.random() < 0.5 else 1
    size = int(shape[0] / grain) + 1, int(shape[1] / grain) + 1, int(rng.choice([1, 3]))
    values = rng.random(size, np.float32) * np.ones(3, np.float32) * 255
    how = int(rng.choice([cv2.INTER_NEAREST, cv2.INTER_CUBIC]))
    return np.asarray(cv2.resize(values, shape[::-1], interpolation=how))


def _grid(rng: Generator, shape: Shape) -> tuple[Floats, Floats]:
    """Coordinates in units of one repeat, often turned, in perspective or wavy."""
    y, x = np.indices(shape, np.float32)
    if rng.random() < 0.4:
        depth = 1 + rng.uniform(0, 0.6) * x / shape[1] + rng.uniform(0, 1) * y / shape[0]
        x, y = x / depth, y / depth
    angle = float(rng.choice([0, rng.normal(0, 0.1), rng.uniform(0, np.pi)]))
    cos, sin, period = float(np.cos(angle)), float(np.sin(angle)), log_uniform(rng, 6, 70)
    u, v = (x * cos + y * sin) / period, (y * cos - x * sin) / period
    if rng.random() < 0.3:
        u, v = (a + swell(rng, shape, 6) * rng.uniform(0, 0.2) for a in (u, v))
    return np.asarray(u), np.asarray(v)


def _lines(at: Floats, width: float) -> Floats:
    return np.asarray(np.clip((width - np.abs(at - np.rint(at))) * 2 / width, 0, 1))


def masonry(rng: Generator, shape: Shape) -> Floats:
    """Bricks, tiles, planks or a checkerboard."""
    u, v = _grid(rng, shape)
    row = np.floor(v)
    u = u / float(rng.choice([1, 1, 2, 2.5, 3, 12])) + row * float(rng.choice([0, 0.5, 0.5]))
    block = (np.floor(u) + row * 37).astype(np.intp) % 256
    if rng.random() < 0.2:
        return np.asarray(np.array([paint(rng), paint(rng)])[block % 2])
    tones = np.exp(rng.normal(0, rng.uniform(0, 0.25), 256), dtype=np.float32)
    wall = bare(rng, shape) * tones[block][..., None] * (paint(rng) / 255 + 0.5)
    width = rng.uniform(0.04, 0.16)
    joint = np.maximum(_lines(u, width * rng.uniform(0.4, 1)), _lines(v, width))[..., None]
    return np.asarray(wall + joint * (np.float32(rng.choice([20, 50, 170, 210])) - wall))


def mesh(rng: Generator, shape: Shape) -> Floats:
    """Wire over shotcrete, with bolt plates."""
    u, v = _grid(rng, shape)
    wall, width = bare(rng, shape), rng.uniform(0.03, 0.14)
    wire = np.maximum(_lines(u, width), _lines(v, width))[..., None] * rng.uniform(0.5, 1)
    wall += wire * (paint(rng) - wall)
    for x, y in (rng.random((rng.integers(6), 2)) * shape[::-1]).astype(int).tolist():
        cv2.rectangle(wall, (x, y), (x + 20, y + 20), paint(rng).tolist(), -1)
    return wall


def writing(rng: Generator, shape: Shape) -> Floats:
    page = np.clip(bare(rng, shape) * 0.3 + paint(rng) * 0.7, 0, 255).astype(np.uint8)
    ink = (np.full(3, 240) if page.mean() < 100 else paint(rng) * 0.3).tolist()
    zoom, font = log_uniform(rng, 0.25, 2.5), int(rng.integers(8))
    letters = list(string.ascii_letters + string.digits + " " * 12)
    for y in range(10, shape[0] + 20, int(zoom * rng.uniform(26, 55))):
        text = "".join(rng.choice(letters, int(35 / zoom)))
        cv2.putText(page, text, (4, y), font, zoom, ink, int(rng.integers(1, 4)), cv2.LINE_AA)
    return page.astype(np.float32)


def strands(rng: Generator, shape: Shape) -> Floats:
    """Hoses, cables, fur, grass, scattered spots."""
    picture = np.clip(bare(rng, shape) * rng.uniform(0.2, 1), 0, 255).astype(np.uint8)
    length, colour, spread = log_uniform(rng, 5, 200), paint(rng), rng.choice([0.2, 0.6, 3])
    heading, width, spots = rng.uniform(0, np.pi), int(rng.integers(1, 5)), rng.random() < 0.25
    count = int(min(log_uniform(rng, 0.05, 1.2) * shape[0] * shape[1] / length / width, 3000))
    starts = rng.random((count, 2)) * shape[::-1]
    angles = rng.normal(heading, spread, count)
    ends = starts + np.column_stack([np.cos(angles), np.sin(angles)]) * length * (not spots)
    tones = (rng.uniform(0.4, 1.7, (count, 1)) * colour + 20).tolist()
    for a, b, tone in zip(
        starts.astype(int).tolist(), ends.astype(int).tolist(), tones, strict=True
    ):
        cv2.line(picture, a, b, tone, width + spots * int(rng.integers(4)), cv2.LINE_AA)
    return np.asarray(picture, np.float32)


def _bent(rng: Generator, picture: Floats, by_px: float) -> Floats:
    places = np.indices(picture.shape[:2], np.float32)[::-1]
    x, y = (np.asarray(a + swell(rng, a.shape, int(rng.integers(4, 12))) * by_px) for a in places)
    return np.asarray(cv2.remap(picture, x, y, cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT))


def creature(rng: Generator, shape: Shape) -> Floats:
    """Soft, rounded shading under fur, wrinkles or pores, with a few sharp features."""
    body = gaussian(clutter(rng, shape), log_uniform(rng, 0.7, 7))
    shade = noise(rng, shape, 4.0, log_uniform(rng, 1, 3)) * rng.uniform(0.05, 0.45)
    for _ in range(rng.integers(1, 4)):
        slope, stretch = float(rng.choice([0.0, 0.5, 1.0, 1.5])), log_uniform(rng, 2, 12)
        coat = noise(rng, shape, slope, log_uniform(rng, 0.8, 2.5), stretch)
        patches = np.clip(0.6 + swell(rng, shape, 5), 0, 1)
        shade += _bent(rng, coat, rng.uniform(4, 20)) * patches * rng.uniform(0.03, 0.25)
    body *= np.exp(shade)[..., None]
    for x, y in (rng.random((rng.integers(8), 2)) * shape[::-1]).astype(int).tolist():
        axes = rng.integers(2, 20, 2).tolist()
        cv2.ellipse(body, (x, y), axes, rng.uniform(0, 180), 0, 360, paint(rng).tolist(), -1)
    return body


def _surface(rng: Generator, shape: Shape, colour: Floats) -> Floats:
    """Paint, cloth or skin: shaded, at times dirty, folded or patterned."""
    kind = rng.random()
    if kind < 0.12 and min(shape) > 24:
        return PATTERNS[rng.integers(len(PATTERNS))](rng, shape)
    shade = swell(rng, shape, int(rng.integers(2, 5))) * rng.choice([0, 0.08, 0.25])
    if kind < 0.55:
        slope, stretch = float(rng.choice([0.5, 1.5, 4.0])), log_uniform(rng, 1, 10)
        shade += noise(rng, shape, slope, log_uniform(rng, 0.7, 2), stretch) * rng.uniform(0, 0.2)
    return np.asarray(np.exp(shade)[..., None] * colour, np.float32)


def clutter(rng: Generator, shape: Shape) -> Floats:
    """Panels, wheels, bars and rounded bodies in front of each other, as in machines and rooms."""
    colours = [paint(rng) for _ in range(rng.integers(2, 9))]
    picture = _surface(rng, shape, colours[0])
    round_share, tilt = rng.random() ** 1.5, rng.choice([0, 8, 90])
    sides = np.exp(rng.uniform(np.log(8), np.log(max(shape) * 0.8), int(log_uniform(rng, 3, 120))))
    for side in np.sort(sides)[::-1] if rng.random() < 0.7 else sides:
        centre = (rng.random(2) * shape[::-1]).tolist()
        size = side, max(side / log_uniform(rng, 1, 4 if rng.random() < 0.6 else 40), 2)
        angle = 90 * int(rng.integers(2)) + rng.normal(0, tilt)
        if rng.random() < round_share:
            axes = int(side / 2), int(size[1] / 2)
            ellipse = cv2.ellipse2Poly(tuple(map(int, centre)), axes, int(angle), 0, 360, 8)
            corners = np.asarray(ellipse, np.int32)
        else:
            corners = np.asarray(cv2.boxPoints((centre, size, angle)), np.int32)
        (left, top), (right, bottom) = corners.min(axis=0).clip(0), corners.max(axis=0) + 1
        window = picture[top:bottom, left:right]
        cover = np.zeros(window.shape[:2], np.uint8)
        cv2.fillConvexPoly(cover, corners - (left, top), (255,), cv2.LINE_AA)
        colour = colours[rng.integers(len(colours))] * np.float32(rng.uniform(0.6, 1.3))
        part = _surface(rng, (len(window), window.shape[1]), colour)
        window += (part - window) * (cover[..., None] / np.float32(255))
        if rng.random() < 0.15:
            cv2.polylines(picture, [corners], True, paint(rng).tolist(), int(rng.integers(1, 4)))
    return _bent(rng, picture, 9) if rng.random() < 0.35 else picture


def silhouette(rng: Generator, shape: Shape) -> Mask:
    """Where a machine or a person stands in the view."""
    mask = np.zeros(shape, np.uint8)
    centre = rng.random(2) * shape[::-1]
    for _ in range(rng.integers(1, 6)):
        at = (centre + rng.normal(0, 0.15, 2) * shape[::-1]).tolist()
        box = (
            at,
            (rng.uniform(0.2, 0.9, 2) * shape[::-1]).tolist(),
            rng.choice([0, rng.random() * 90]),
        )
        if rng.random() < 0.3:
            cv2.ellipse(mask, box, (1,), -1)
        else:
            cv2.fillConvexPoly(mask, cv2.boxPoints(box).astype(np.int32), (1,))
    return mask.view(np.bool_)


PATTERNS: list[Callable[[Generator, Shape], Floats]] = [masonry, masonry, mesh, writing, strands]
