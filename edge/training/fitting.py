"""Fit the two parts that follow the context net: the boundary SVM and the region score."""

import warnings
from collections.abc import Iterable

import numpy as np
import onnx
from numpy.random import Generator
from onnx import numpy_helper
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPRegressor

from edge.arrays import Doubles, Floats, Labels, Mask
from edge.jit import kernel
from edge.training.scoring import MATCH_IOU, overlaps
from edge.training.svm import export
from edge.training.targets import cell_targets
from edge.vision import boundary
from edge.vision.graph import Graph
from edge.vision.haar import Bank, Channels, Sampler, random_feature, square, two_rectangles
from edge.vision.outline import Candidates, Evidence
from edge.vision.regions import REGION_FEATURES
from edge.vision.tiles import tiles
from edge.vision.tree import sum_upwards

Samples = tuple[Floats, Floats]
"""Features, and what should be predicted from them."""

_HIDDEN = (96, 48)
_BATCH = 512
_ROUNDS = 20


def default_bank(rng: Generator) -> Bank:
    """Small boxes near the centre carry the most, so each channel's patch is small."""
    features = [square(channel, 0) for channel in range(boundary.CHANNELS)]
    features += [square(boundary.EDGE_CHANCE, 1), square(boundary.EDGE_CHANCE, 3)]
    features += [square(boundary.PARTING, 1), square(boundary.ROCK_CHANCE, 2)]
    features += [square(boundary.BRIGHTNESS, 2), square(boundary.GRADIENT, 1)]
    for channel in (boundary.BRIGHTNESS, boundary.EDGE_CHANCE, boundary.ROCK_CHANCE):
        features += two_rectangles(channel, 1)
    for channel in range(boundary.CHANNELS):
        features.append(random_feature(rng, channel, patch=7, boxes=(2, 4)))
    return Bank(tuple(features))


def features_at(bank: Bank, channels: Channels, chosen: Mask) -> Floats:
    """The bank's features at the chosen places, in row order."""
    sampler = Sampler(bank)
    bands = tiles(chosen.shape, (64, chosen.shape[1]))
    return np.concatenate([sampler(channels, chosen, band) for band in bands])


def boundary_samples(
    rng: Generator, bank: Bank, evidence: Evidence, labels: Labels, count: int
) -> Samples:
    """About `count` of the cells that the SVM will be asked about."""
    targets = cell_targets(labels)
    usable = np.zeros_like(evidence.doubt)
    usable[: targets.shape[1], : targets.shape[2]] = targets[-1] > 0
    usable &= evidence.doubt
    chosen = usable & (rng.random(usable.shape) * usable.sum() < count)
    return features_at(bank, evidence.channels, chosen), targets[0][np.nonzero(chosen)]


def region_truth(found: Candidates, labels: Labels) -> tuple[Floats, Mask]:
    """Each candidate's best IoU with a true rock, and whether it lies mostly on known ground."""
    tree, true_cells = found.tree, labels[::2, ::2]
    # Gaps are left out of every fragment, so they get a row of their own.
    regions = np.where(found.gap, tree.leaves, tree.cells)
    shared = overlaps(regions, true_cells, tree.leaves + 1)
    by_rock = shared[:-1].tocsc()
    known = sum_upwards(tree.children, by_rock.sum(1)[:, None])[:, 0]
    best = _best_iou(
        tree.children, known, shared.sum(0), by_rock.indptr, by_rock.indices, by_rock.data
    )
    return best[found.nodes], (known > 0.5 * found.area_cells)[found.nodes]


@kernel
def _best_iou(
    children: Labels,
    area: Doubles,
    rock_area: Doubles,
    starts: Labels,
    leaves: Labels,
    shared: Doubles,
) -> Floats:
    parent = np.full(len(area), -1)
    for k in range(len(children)):
        parent[children[k]] = len(children) + 1 + k
    best, common = np.zeros(len(area), np.float32), np.zeros(len(area))
    for rock in range(1, len(rock_area)):
        common[:] = 0
        for entry in range(starts[rock], starts[rock + 1]):
            node = leaves[entry]
            while node >= 0 and area[node] < 10 * rock_area[rock]:
                common[node] += shared[entry]
                best[node] = max(
                    best[node], common[node] / (area[node] + rock_area[rock] - common[node])
                )
                node = parent[node]
    return best


def region_samples(rng: Generator, found: Candidates, labels: Labels, count: int) -> Samples:
    """About `count` candidates, large ones more often, since they weigh more in a size curve."""
    iou, known = region_truth(found, labels)
    weight = np.minimum(found.area_cells[found.nodes], 4000) ** 0.5 * known
    # A large region changes little from one merge to the next; near copies teach nothing.
    weight *= np.where(iou > 0.25, 1, 0.5)
    chosen = rng.random(len(weight)) * weight.sum() < count * weight
    matches = np.clip((iou - MATCH_IOU) * 5 + 0.5, 0, 1)
    return found.features[chosen], ((iou + matches) / 2)[chosen]


def fit_region_score(rng: Generator, samples: Samples, start: Graph | None = None) -> Graph:
    """A small net, from scratch or carrying on gently from the weights in `start`."""
    features, targets = samples
    net = MLPRegressor(
        hidden_layer_sizes=_HIDDEN,
        alpha=0.1,
        batch_size=_BATCH,
        max_iter=1,
        warm_start=True,
        random_state=0,
    )

    def learn(count: int, rate: float) -> None:
        rows = rng.integers(len(targets), size=count * _BATCH)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            net.set_params(learning_rate_init=rate).fit(features[rows], targets[rows])

    learn(1, 1e-6)  # scikit-learn makes the weights in the first fit
    if start:
        _load_weights(net, start)
    for share in np.linspace(1, 0.03, _ROUNDS):
        learn(len(targets) // (_BATCH * (4 if start else 1)) + 1, share * (5e-4 if start else 3e-3))
    return export(net, REGION_FEATURES)


def _load_weights(net: MLPRegressor, graph: Graph) -> None:
    stored = onnx.load_from_string(graph.onnx).graph.initializer
    arrays = {tensor.name: numpy_helper.to_array(tensor) for tensor in stored}
    for name, layers in (("coefficient", net.coefs_), ("intercepts", net.intercepts_)):
        for depth, layer in enumerate(layers):
            layer[:] = arrays[f"{name}{depth or ''}"].reshape(layer.shape)


def joined(samples: Iterable[Samples]) -> Samples:
    features, targets = zip(*samples, strict=True)
    return np.concatenate(features), np.concatenate(targets)
