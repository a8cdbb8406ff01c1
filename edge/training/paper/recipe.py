"""The paper's bank, and an ordinary RBF SVM chosen by grid search on separate pictures."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.random import Generator
from sklearn.svm import SVC

from edge.arrays import Floats, Mask
from edge.training.paper.samples import Samples, sample
from edge.training.picture import Read
from edge.training.recipes import Track, fit_regions, hold_out
from edge.training.svm import Rbf, RbfSvm, export
from edge.vision.graph import Graph
from edge.vision.haar import Bank, Box, random_feature
from edge.vision.model import Model
from edge.vision.tiles import on_all_cores

PATCH_PX, FEATURES = 15, 20
# An SVC's fitting time grows with the square of the samples, and its prediction time with them.
FITTED_SAMPLES, SEARCH_SAMPLES = 10_000, 3_000

_BOXES = 2, 4
_C = 0.3, 1, 10, 100
_GAMMA_TIMES_FEATURES = 0.25, 1, 4, 10
_REGION_PICTURES = 20


@dataclass(frozen=True)
class Split:
    """Samples to fit, and samples of other pictures that judge the grid search."""

    fitted: Samples
    judging: Samples


@dataclass(frozen=True)
class Classifier:
    bank: Bank
    svm: Graph
    c: float
    gamma: float
    support_vectors: int


def compressed_bank(rng: Generator, patch_px: int = PATCH_PX, features: int = FEATURES) -> Bank:
    return Bank(tuple(random_feature(rng, 0, patch_px, _BOXES) for _ in range(features)))


def raw_bank(patch_px: int) -> Bank:
    """Each pixel of the patch is a feature."""
    offsets = range(-(patch_px // 2), patch_px // 2 + 1)
    return Bank(tuple((Box(0, y, x, y, x, 1.0),) for y, x in product(offsets, offsets)))


def sample_pictures(rng: Generator, pictures: Sequence[Read], count: int, track: Track) -> Samples:
    read = (read() for read in track(pictures, description="Sampling boundaries"))
    return sample(rng, read, count // len(pictures) + 1).first(count)


def split(
    rng: Generator, pictures: Sequence[Read], track: Track, count: int = FITTED_SAMPLES
) -> Split:
    fitted, judging = hold_out(pictures)
    return Split(
        sample_pictures(rng, fitted, count, track),
        sample_pictures(rng, judging, SEARCH_SAMPLES, track),
    )


def fit_classifier(bank: Bank, samples: Split, count: int = FITTED_SAMPLES) -> Classifier:
    fitted, judging = samples.fitted.first(count), samples.judging
    features = fitted.features(bank)
    mean, spread = features.mean(0), features.std(0) + 1e-6
    scaled = (features - mean) / spread
    c, gamma = _grid_search(
        (scaled[:SEARCH_SAMPLES], fitted.is_boundary[:SEARCH_SAMPLES]),
        ((judging.features(bank) - mean) / spread, judging.is_boundary),
    )
    svc = SVC(C=c, gamma=gamma).fit(scaled, fitted.is_boundary)
    centres, metric = svc.support_vectors_ * np.sqrt(gamma), np.diag(np.sqrt(gamma) / spread)
    rbf = Rbf(mean, metric, centres, svc.dual_coef_[0], float(svc.intercept_[0]))
    return Classifier(bank, export(RbfSvm.from_rbf(rbf), len(mean)), c, gamma, len(centres))


def _grid_search(fitted: tuple[Floats, Mask], judging: tuple[Floats, Mask]) -> tuple[float, float]:
    grid = list(product(_C, np.divide(_GAMMA_TIMES_FEATURES, fitted[0].shape[1]).tolist()))
    accuracy = on_all_cores(lambda p: SVC(C=p[0], gamma=p[1]).fit(*fitted).score(*judging), grid)
    c, gamma = grid[int(np.argmax(accuracy))]
    return c, gamma


def paper_model(pictures: Sequence[Read], track: Track, seed: int = 0) -> Model:
    """The learned choice of regions stands in for the paper's marker in each true fragment."""
    rng = np.random.default_rng(seed)
    bank, samples = compressed_bank(rng), split(rng, pictures, track)
    [fit] = (fit_classifier(bank, samples) for _ in track([0], description="Grid search"))
    some = pictures[:: -(-len(pictures) // _REGION_PICTURES)]
    return Model("paper", None, bank, fit.svm, fit_regions(rng, None, bank, fit.svm, some, track))
