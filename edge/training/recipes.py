"""From labelled pictures to a whole model."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Protocol, TypeVar

import numpy as np
from numpy.random import Generator

from edge.errors import DrawpointError
from edge.training.augment import mirrored
from edge.training.fitting import (
    boundary_samples,
    default_bank,
    fit_region_score,
    joined,
    region_samples,
)
from edge.training.mixture import Mixture
from edge.training.picture import Picture, Read
from edge.training.scoring import agreement, figures
from edge.training.svm import RbfSvm, export
from edge.vision.boundary import boundary_map
from edge.vision.graph import Graph
from edge.vision.haar import Bank
from edge.vision.model import Model
from edge.vision.outline import candidates, gather_evidence, outline

T = TypeVar("T")

_SVM_SAMPLES = 100_000
_REGION_SAMPLES = 600_000
_FEWEST_REGIONS_EACH = 575
_SCENES = 2400  # each has only a few large regions, and those decide P80
_FEWEST_SAMPLES = 200
_FEWEST_PICTURES = 3
_BLOCKS = 5


class Track(Protocol):
    """Passes the items on while it shows progress."""

    def __call__(self, items: Sequence[T], /, *, description: str) -> Iterable[T]: ...


def hold_out(pictures: Sequence[T]) -> tuple[list[T], list[T]]:
    """Pictures to fit, and the last fifth to judge by. Neighbours often show the same pile."""
    if len(pictures) < _FEWEST_PICTURES:
        raise DrawpointError(
            f"training needs at least {_FEWEST_PICTURES} labelled pictures, got {len(pictures)}"
        )
    held = max(len(pictures) // _BLOCKS, 1)
    return list(pictures[:-held]), list(pictures[-held:])


def evaluate(model: Model, pictures: Sequence[Read], track: Track) -> dict[str, float]:
    read = (read() for read in track(pictures, description=f"Scoring {model.name}"))
    return figures(agreement(outline(picture.image, model), picture.labels) for picture in read)


def refit(base: Model, pictures: Sequence[Read], track: Track, seed: int = 0) -> Model:
    """A site's own SVM and region score, behind the base model's context net and bank."""
    if base.context is None:
        raise DrawpointError(f"{base.name} has no context net, so it cannot be refitted")
    rng = np.random.default_rng(seed)
    both_ways: list[Read] = [*pictures, *(partial(mirrored, read) for read in pictures)]
    svm = fit_svm(rng, base.context, base.bank, both_ways, track)
    score = fit_regions(rng, base.context, base.bank, svm, both_ways, track, base.region_score)
    return replace(base, svm=svm, region_score=score, scores={})


def default_model(context: Graph, photos: list[Picture], track: Track) -> Model:
    """The shipped model's SVM and region score: the photos as they are, and a varied blend."""
    rng = np.random.default_rng(0)
    pictures: list[Read] = [partial(photos.__getitem__, k) for k in range(len(photos))]
    pictures += [partial(Mixture(photos).scene, rng)] * _SCENES
    bank = default_bank(rng)
    svm = fit_svm(rng, context, bank, pictures[::7], track)
    return Model(
        "default", context, bank, svm, fit_regions(rng, context, bank, svm, pictures, track)
    )


def fit_svm(
    rng: Generator, context: Graph, bank: Bank, pictures: Sequence[Read], track: Track
) -> Graph:
    each = _SVM_SAMPLES // len(pictures) + 1
    features, targets = joined(
        boundary_samples(rng, bank, gather_evidence(picture.image, context), picture.labels, each)
        for picture in (read() for read in track(pictures, description="Sampling boundaries"))
    )
    if targets.sum() < _FEWEST_SAMPLES:
        raise DrawpointError("the labels hold too few outlines to learn from")
    [svm] = (RbfSvm().fit(features, targets) for _ in track([0], description="Fitting the SVM"))
    return export(svm, features.shape[1])


def fit_regions(
    rng: Generator,
    context: Graph | None,
    bank: Bank,
    svm: Graph,
    pictures: Sequence[Read],
    track: Track,
    start: Graph | None = None,
) -> Graph:
    parts, each = [], max(_REGION_SAMPLES // len(pictures), _FEWEST_REGIONS_EACH)
    for read in track(pictures, description="Sampling regions"):
        picture = read()
        evidence = gather_evidence(picture.image, context)
        found = candidates(evidence, boundary_map(bank, svm, evidence.channels, evidence.doubt))
        parts.append(region_samples(rng, found, picture.labels, each))
    samples = joined(parts)
    if len(samples[1]) < _FEWEST_SAMPLES:
        raise DrawpointError("the pictures hold too few regions to learn from")
    [score] = (
        fit_region_score(rng, samples, start)
        for _ in track([0], description="Fitting the region score")
    )
    return score
