"""The blend of real, pasted and simulated pictures that the default model learns from."""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from edge.simulation import random_scene, render
from edge.training.augment import random_crop, vary
from edge.training.collage import Collages
from edge.training.picture import Picture
from edge.training.textures import log_uniform

_SCENE_SEEDS = (10**8, 10**9)  # far from the seeds that tests and checks use
_KEPT = 150
_ENLARGED_SHARE = 0.12  # or the region score would never meet a rock 1,500 px across
_LARGEST_SCENE_PX = 1800
_FRESH_SHARE = 0.12  # making a picture costs as much as learning from several


class _Pool:
    """Made pictures, each used a few times before a new one takes its place."""

    def __init__(self, make: Callable[[Generator], Picture]) -> None:
        self._make = make
        self._pictures: list[Picture] = []

    def draw(self, rng: Generator) -> Picture:
        if len(self._pictures) < 20 or rng.random() < _FRESH_SHARE:
            self._pictures = [*self._pictures[-_KEPT:], self._make(rng)]
        return self._pictures[rng.integers(len(self._pictures))]


def _simulated(rng: Generator) -> Picture:
    seed = int(rng.integers(*_SCENE_SEEDS))
    rendering = render(random_scene(seed, 640, 512))
    return Picture(f"simulated {seed}", rendering.image, rendering.labels)


class Mixture:
    def __init__(self, photos: list[Picture]) -> None:
        self._photos = photos
        self._collages = _Pool(Collages(photos).make)
        self._piles = _Pool(_simulated)

    def crop(self, rng: Generator, side_px: int) -> Picture:
        picture, zoom = self._draw(rng)
        return vary(rng, random_crop(rng, picture, side_px, zoom))

    def scene(self, rng: Generator) -> Picture:
        """Most of a picture, so that the pyramid has large rocks to work on."""
        picture, zoom = self._draw(rng)
        if rng.random() < _ENLARGED_SHARE:
            zoom *= rng.uniform(2, 4)
        side_px = min(int(min(picture.labels.shape) * zoom), _LARGEST_SCENE_PX)
        return vary(rng, random_crop(rng, picture, side_px, zoom))

    def _draw(self, rng: Generator) -> tuple[Picture, float]:
        kind = rng.random()
        if kind < 0.18:
            return self._collages.draw(rng), log_uniform(rng, 0.7, 1.4)
        if kind < 0.32:
            return self._piles.draw(rng), log_uniform(rng, 0.8, 1.6)
        photo = self._photos[rng.integers(len(self._photos))]
        return photo, float(np.clip(np.exp(rng.normal(-0.08, 0.35)), 0.4, 2.2))
