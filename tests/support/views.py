"""What can happen to a camera's view of a pile."""

import functools

import cv2
import numpy as np

from edge.simulation import Scene, render


@functools.cache
def pile(seed=1, **changes):
    """A small simulated face. It is shared between tests, so it cannot be written to."""
    settings = {"width_px": 512, "height_px": 320, "range_mm": 2500, "p50_mm": 150} | changes
    image = render(Scene(seed=seed, **settings)).image
    image.flags.writeable = False
    return image


def to_bytes(values):
    values = np.clip(values, 0, 255).astype(np.uint8)
    return np.dstack([values] * 3) if values.ndim == 2 else values


def grainy(values, rng, sigma=2):
    noise = sigma * rng.standard_normal(values.shape[:2], np.float32)
    return to_bytes(values + (noise[..., None] if values.ndim == 3 else noise))


def zoomed(image, factor):
    how = cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR
    return cv2.resize(image, None, fx=factor, fy=factor, interpolation=how)


def _clouds(rng, shape, sigma_px):
    field = cv2.GaussianBlur(rng.standard_normal(shape[:2], np.float32), (0, 0), sigma_px)
    return field / field.std()


def stamped(image, text):
    drawn, zoom = image.copy(), len(image) / 500
    (width, height), _ = cv2.getTextSize(text, 0, zoom, 2)
    cv2.rectangle(drawn, (8, 8), (width + 16, height + 20), (0, 0, 0), -1)
    return cv2.putText(drawn, text, (12, height + 12), 0, zoom, (255, 255, 255), 2)


def dusty(image, rng):
    veil = cv2.resize(rng.uniform(0.1, 0.45, (3, 4)), image.shape[1::-1])[..., None]
    return (image * (1 - veil) + 160 * veil).astype(np.uint8)


def moved(image, shift=0.0, zoom=1.0):
    """The camera pans by a share of the width, and zooms about the centre."""
    height, width = image.shape[:2]
    matrix = cv2.getRotationMatrix2D((width / 2, height / 2), 0, zoom)
    matrix[0, 2] += shift * width
    return cv2.warpAffine(image, matrix, (width, height), borderMode=cv2.BORDER_REFLECT)


def with_boulder(image, share, rng):
    """A plain lump of the pile's own colour, `share` of the picture's height across."""
    height, width = image.shape[:2]
    centre, radius = rng.uniform(0.2, 0.8, 2) * (width, height), share * height / 2
    lump = np.zeros((height, width), np.uint8)
    cv2.ellipse(lump, (centre.tolist(), (2.6 * radius, 2 * radius), rng.uniform(0, 180)), 1, -1)
    stone = image.mean(axis=(0, 1)) * (1.1 + 0.05 * _clouds(rng, image.shape, 2)[..., None])
    return np.where(lump[..., None], stone.clip(0, 255).astype(np.uint8), image)


def with_patch_of(image, other):
    height, width = image.shape[:2]
    part, drawn = np.s_[height // 2 :, width * 2 // 5 : width * 3 // 5], image.copy()
    drawn[part] = other[part]
    return drawn


def wall_region(image):
    """The corners of the pile that `within_walls` leaves."""
    height, width = image.shape[:2]
    left, top = width // 5, height // 6
    return [(left, top), (width - left, top), (width - left, height), (left, height)]


def within_walls(image):
    """The same rough, dim walls and brow round any pile."""
    rng = np.random.default_rng(0)
    wall = 70 + 8 * sum(_clouds(rng, image.shape, len(image) * s) for s in (0.002, 0.008, 0.03))
    framed = np.dstack([wall.clip(0, 255).astype(np.uint8)] * 3)
    (left, top), _, (right, _), _ = wall_region(image)
    framed[top:, left:right] = image[top:, left:right]
    return framed
