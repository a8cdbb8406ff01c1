"""The paper's experiments, on any labelled pictures."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from edge.arrays import Doubles, Floats
from edge.training.paper import measures
from edge.training.paper.recipe import (
    FEATURES,
    FITTED_SAMPLES,
    PATCH_PX,
    SEARCH_SAMPLES,
    Classifier,
    compressed_bank,
    fit_classifier,
    raw_bank,
    sample_pictures,
    split,
)
from edge.training.picture import Picture, Read
from edge.training.recipes import Track, hold_out
from edge.vision.model import Model

Row = dict[str, float]
Results = dict[str, list[Row]]

_SCORED_SAMPLES = 20_000
_TIMED_PX = 256
_TIMED_FRAME_PIXELS = 4e6


@dataclass(frozen=True)
class Trial:
    patch_px: int = PATCH_PX
    features: int = FEATURES
    """0 for the patch's raw pixels."""
    seed: int = 0
    samples: int = FITTED_SAMPLES


SERIES = {
    "recipe": [Trial()],
    "raw": [Trial(side, features=0) for side in (7, 15, 21)],
    "patch": [Trial(side) for side in range(5, 24, 2)],
    "features": [Trial(features=count) for count in (5, 10, 20, 50, 80, 225)],
    "seeds": [Trial(seed=seed) for seed in range(5)],
    "samples": [Trial(samples=n) for n in (SEARCH_SAMPLES, FITTED_SAMPLES, 30_000)],
}


def run(pictures: Sequence[Read], scored: Sequence[Read], model: Model, track: Track) -> Results:
    """Fit on `pictures`, and measure on `scored` the paper's variants and then `model`."""
    rng = np.random.default_rng(0)
    samples = split(rng, pictures, track, max(trial.samples for trial in SERIES["samples"]))
    unseen = sample_pictures(rng, scored, _SCORED_SAMPLES, track)
    timed = np.ascontiguousarray(scored[0]().image[:_TIMED_PX, :_TIMED_PX])

    @cache
    def attempt(trial: Trial) -> tuple[Classifier, Row]:
        draw = np.random.default_rng(trial.seed)
        bank = (
            compressed_bank(draw, trial.patch_px, trial.features)
            if trial.features
            else raw_bank(trial.patch_px)
        )
        started = time.perf_counter()
        fit = fit_classifier(bank, samples, trial.samples)
        fitted = time.perf_counter()
        measures.boundary_at_pixels(timed, None, bank, fit.svm)
        frame_s = (time.perf_counter() - fitted) * _TIMED_FRAME_PIXELS / timed[..., 0].size
        found = {"c": fit.c, "gamma": fit.gamma, "support_vectors": fit.support_vectors}
        times = {"search_s": round(fitted - started, 1), "predict_4mp_s": round(frame_s, 1)}
        return fit, vars(trial) | found | times | measures.sample_figures(fit, unseen)

    results = {
        name: [attempt(trial)[1] for trial in track(trials, description=f"Experiment: {name}")]
        for name, trials in SERIES.items()
    }
    fit = attempt(SERIES["recipe"][0])[0]
    paper = replace(model, name="paper", context=None, bank=fit.bank, svm=fit.svm)
    return results | {
        "watershed": [measures.watershed_figures(_maps(paper, scored, track))],
        "model": [_model_figures(model, hold_out(pictures)[1], scored, track)],
        "model_watershed": [measures.watershed_figures(_maps(model, scored, track))],
    }


def _maps(model: Model, pictures: Sequence[Read], track: Track) -> Iterator[tuple[Floats, Picture]]:
    for read in track(pictures, description=f"Boundaries of {model.name}"):
        picture = read()
        boundary = measures.boundary_at_pixels(picture.image, model.context, model.bank, model.svm)
        yield boundary, picture


def _model_figures(
    model: Model, judging: Sequence[Read], scored: Sequence[Read], track: Track
) -> Row:
    """Its SVM was not fitted on balanced classes, so its threshold is set on other pictures."""

    def shares(pictures: Sequence[Read]) -> Doubles:
        maps = _maps(model, pictures, track)
        return np.asarray(np.mean([measures.shares_above_levels(m, p.labels) for m, p in maps], 0))

    level = int(np.argmax(np.subtract(*shares(judging))))
    threshold = {"threshold": round(float(measures.LEVELS[level]), 3)}
    return threshold | measures.balanced(*shares(scored)[:, level])
