"""Other rock, other light and worse cameras, made from the pictures at hand."""

import cv2
import numpy as np
from numpy.random import Generator

from edge.arrays import Floats, Image, Labels
from edge.training.picture import IGNORE, Picture, Read
from edge.training.textures import log_uniform, markings, noise, swell

_SMALLEST_ROCK_PX = 40


def random_crop(rng: Generator, picture: Picture, side_px: int, zoom: float) -> Picture:
    """A turned, mirrored and zoomed square. Rocks that become specks count as fines."""
    image = picture.image
    height, width = picture.labels.shape
    angle = rng.normal(0, 0.2) + (rng.integers(4) * np.pi / 2 if rng.random() < 0.5 else 0)
    turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    aspect = np.exp(rng.normal(0, 0.08))
    linear = turn * [rng.choice([-1, 1]) * aspect, 1 / aspect] / zoom
    reach = side_px / zoom / 2
    centre = [rng.uniform(min(reach, n / 2), max(n - reach, n / 2)) for n in (width, height)]
    matrix = np.column_stack([linear, centre - linear.sum(1) * side_px / 2])
    if zoom < 0.7:
        image = np.asarray(cv2.blur(image, (3, 3)))
    size, inverse = (side_px, side_px), cv2.WARP_INVERSE_MAP
    crop = cv2.warpAffine(
        image, matrix, size, flags=inverse | cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT
    )
    labels = cv2.warpAffine(
        picture.labels, matrix, size, flags=inverse | cv2.INTER_NEAREST, borderValue=(IGNORE,)
    )
    return Picture(picture.name, np.asarray(crop), without_specks(np.asarray(labels)))


def without_specks(labels: Labels) -> Labels:
    kept = np.bincount(labels.ravel()) >= _SMALLEST_ROCK_PX
    kept[IGNORE:] = True
    return np.asarray(labels * kept[labels], np.int32)


def vary(rng: Generator, picture: Picture) -> Picture:
    """The same rocks, at random of another stone, under another lamp, through a worse camera."""
    pixels, labels = picture.image.astype(np.float32), picture.labels
    if rng.random() < 0.35:
        pixels *= _other_stone(rng, labels)
    if rng.random() < 0.07:
        labels = _cover_part(rng, pixels, labels)
    if rng.random() < 0.45:
        pixels *= _other_light(rng, pixels)[..., None]
    pixels = _other_colour(rng, pixels)
    if rng.random() < 0.45:
        image = _worse_camera(rng, pixels)
    else:
        image = _to_bytes(pixels * rng.uniform(0.7, 1.25))
    curve = _to_bytes(255 * np.linspace(0, 1, 256, dtype=np.float32) ** log_uniform(rng, 0.7, 1.4))
    return Picture(picture.name, np.asarray(cv2.LUT(image, curve)), labels)


def underground(read: Read, seed: int) -> Picture:
    """Grey, dim, dusty and noisy at a fixed strength: the hard copy that models are scored on."""
    picture, rng = read(), np.random.default_rng(seed)
    grey = cv2.cvtColor(picture.image, cv2.COLOR_BGR2GRAY).astype(np.float32)
    grey = np.asarray(cv2.GaussianBlur(grey, (0, 0), 0.8))
    dust = np.clip(0.3 + 0.08 * swell(rng, grey.shape, 4), 0, 1)
    y, x = np.linspace(-1, 1, grey.shape[0])[:, None], np.linspace(-1, 1, grey.shape[1])
    lit = (grey * (1 - dust) + 150 * dust) * 0.45 / (1 + 0.5 * (x * x + y * y))
    noisy = _to_bytes(lit + rng.normal(0, 3, grey.shape))
    return Picture(picture.name, _through_jpeg(np.dstack([noisy] * 3), 75), picture.labels)


def _other_stone(rng: Generator, labels: Labels) -> Floats:
    """Gains that give each rock its own tint and markings, which stop at its outline."""
    rock = labels % 251
    tint = rng.normal(0, rng.uniform(0, 0.22), (251, 1)) + rng.normal(0, 0.03, (251, 3))
    gain = np.exp(tint, dtype=np.float32)[rock]
    first, second = markings(rng, labels.shape), markings(rng, labels.shape)
    shares = rng.uniform(-0.6, 1.2, (2, 251)).clip(0, 1).astype(np.float32)
    shares[:, 0] = 0
    return np.asarray(gain * np.exp(first * shares[0][rock] + second * shares[1][rock])[..., None])


def _cover_part(rng: Generator, pixels: Floats, labels: Labels) -> Labels:
    """Paint a blank patch over the pixels, as deep shadow or a privacy mask does. It is no rock."""
    sides = np.array(labels.shape[::-1])
    corners = (rng.random(2) + rng.normal(0, rng.uniform(0.1, 0.4), (6, 2))) * sides
    patch = np.zeros(labels.shape, np.uint8)
    cv2.fillConvexPoly(patch, cv2.convexHull(corners.astype(np.int32)), (1,))
    pixels[patch > 0] = rng.choice([4, rng.uniform(0, 255)], p=[0.3, 0.7]) + rng.normal(0, 3, 3)
    return without_specks(np.where(patch > 0, 0, labels))


def _other_light(rng: Generator, pixels: Floats) -> Floats:
    """A lamp's fall-off, at times with hard shadows or wet glints."""
    shape = pixels.shape
    gain = np.exp(swell(rng, shape, int(rng.integers(2, 4))) * np.float32(rng.uniform(0.1, 0.5)))
    if rng.random() < 0.2:
        shadow = np.clip((noise(rng, shape, 4.0, 6) - 0.6) * rng.uniform(3, 20), 0, 1)
        gain *= 1 - shadow * rng.uniform(0.2, 0.6)
    if rng.random() < 0.25:
        green = pixels[..., 1]
        lit = (green - green.mean()) / (green.std() + 1)
        glint = lit + noise(rng, shape, 1.0, rng.uniform(1, 2.5)) - rng.uniform(1.8, 3)
        gain *= 0.75 + np.clip(glint * 2, 0, 2)
    return np.asarray(gain)


def _other_colour(rng: Generator, pixels: Floats) -> Floats:
    """Mix the channels; one time in three down to grey, weighted at random as infrared is."""
    grey = np.tile(rng.dirichlet([2, 5, 4]), (3, 1))
    if rng.random() < 0.33:
        matrix = grey
    else:
        order = rng.permutation(3) if rng.random() < 0.3 else np.arange(3)
        matrix = grey + (np.eye(3)[order] - grey) * rng.uniform(0.4, 1.5)
        matrix *= np.exp(rng.normal(0, 0.08, (3, 1)))
    return np.asarray(cv2.transform(pixels, matrix))


def _worse_camera(rng: Generator, pixels: Floats) -> Image:
    shape = pixels.shape
    if rng.random() < 0.6:
        sigma = log_uniform(rng, 0.4, 1.8)
        pixels = np.asarray(cv2.GaussianBlur(pixels, (0, 0), sigma, sigmaY=rng.uniform(0.4, 1.4)))
    if rng.random() < 0.6:
        dust = np.clip(rng.uniform(0.1, 0.55) + 0.1 * swell(rng, shape, 3), 0, 0.8)[..., None]
        pixels = pixels + (np.float32(rng.uniform(90, 200)) - pixels) * dust
    exposure = min(max(log_uniform(rng, 0.25, 1.2), 25 / (pixels[::8, ::8].mean() + 1)), 2)
    sigma = rng.uniform(0, 14) * exposure**0.7
    grain = noise(rng, shape, 0.0, rng.uniform(0.6, 1.4)) * np.float32(sigma * 1.4)
    pixels = pixels * np.float32(exposure) + grain[..., None]
    if rng.random() < 0.3:
        pixels[..., rng.integers(3)] += noise(rng, shape, 0.0, 1.5) * np.float32(sigma)
    image = _to_bytes(pixels)
    return _through_jpeg(image, int(rng.integers(25, 95))) if rng.random() < 0.6 else image


def _through_jpeg(image: Image, quality: int) -> Image:
    encoded = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR))


def _to_bytes(pixels: Floats) -> Image:
    return np.asarray(np.clip(pixels + 0.5, 0, 255), np.uint8)


def mirrored(read: Read) -> Picture:
    picture = read()
    return Picture(picture.name, picture.image[:, ::-1].copy(), picture.labels[:, ::-1].copy())
