"""Fit the two judges of whether a view is rock: the cell net and the map of signatures."""

import warnings
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from edge.arrays import Floats
from edge.training.scene.frames import Stock, frame
from edge.vision.scene.cells import FINES, CellNet, cell_features
from edge.vision.scene.glance import CELL_PX, Glance
from edge.vision.scene.pgrams import MAP_SIDE, SignatureMap, signature

_CELLS_PER_FRAME = 14
_HIDDEN_UNITS = 128
_EPOCHS = 14
_MAP_PASSES = 25


@dataclass(frozen=True)
class Example:
    features: NDArray[np.float16]
    kinds: NDArray[np.uint8]
    """Of a few of the frame's cells, as `features` is."""
    signature: Floats
    rock_share: float


def example(stock: Stock, seed: int) -> Example:
    rng = np.random.default_rng(seed)
    image, kinds = frame(rng, stock)
    glance = Glance.of(image)
    cell_kinds = kinds[CELL_PX // 2 :: CELL_PX, CELL_PX // 2 :: CELL_PX].ravel()
    features = cell_features(glance).reshape(len(cell_kinds), -1)
    chosen = rng.choice(len(cell_kinds), _CELLS_PER_FRAME, replace=False)
    return Example(
        features[chosen].astype(np.float16),
        cell_kinds[chosen],
        signature(glance, glance.inside),
        float((kinds <= FINES).mean()),
    )


def fit_cell_net(examples: list[Example]) -> CellNet:
    features = np.concatenate([e.features for e in examples], dtype=np.float32)
    kinds = np.concatenate([e.kinds for e in examples])
    mean, spread = features.mean(axis=0), features.std(axis=0) + 0.02
    features -= mean
    features /= spread
    net = MLPClassifier(
        (_HIDDEN_UNITS,), alpha=0.03, batch_size=256, max_iter=_EPOCHS, random_state=0
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        net.fit(features, kinds)
        # Large batches settle the weights, as a lower learning rate would.
        net.set_params(batch_size=min(2048, len(kinds)), max_iter=3, warm_start=True)
        net.set_params(alpha=0.24, learning_rate_init=3e-4).fit(features, kinds)
    weights = net.coefs_[0] / spread[:, None]
    hidden = np.vstack([weights, net.intercepts_[0] - mean @ weights])
    return CellNet(hidden, np.vstack([net.coefs_[1], net.intercepts_[1]]))


def fit_signature_map(examples: list[Example]) -> SignatureMap:
    """Kohonen's batch map, started on the plane of the two main components."""
    whole = [e for e in examples if e.rock_share > 0.9 or e.rock_share == 0]
    signatures = np.array([e.signature for e in whole])
    is_rock = np.array([e.rock_share > 0 for e in whole])
    places = np.indices((MAP_SIDE, MAP_SIDE)).reshape(2, -1).T
    variances, axes = np.linalg.eigh(np.cov(signatures.T))
    plane = (axes[:, -2:] * np.sqrt(variances[-2:])).T
    units = signatures.mean(axis=0) + (places / (MAP_SIDE - 1) * 2 - 1) @ plane
    apart = ((places[:, None] - places) ** 2).sum(axis=2)
    for radius in np.geomspace(3, 0.3, _MAP_PASSES):
        winner = (signatures @ units.T - (units**2).sum(axis=1) / 2).argmax(axis=1)
        pull = np.exp(-apart / (2 * radius**2))[:, winner] + 1e-12
        units = pull @ signatures / pull.sum(axis=1, keepdims=True)
    distance = np.linalg.norm(signatures - units[winner], axis=1)
    rock_share, reach = np.zeros((2, len(units)), np.float32)
    for unit in np.unique(winner[is_rock]):
        rock_share[unit] = is_rock[winner == unit].mean()
        reach[unit] = 1.2 * distance[is_rock & (winner == unit)].max()
    return SignatureMap(units.astype(np.float32), rock_share, reach)
