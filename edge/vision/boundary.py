"""The boundary map: the SVM's verdict on Haar features of the picture and its context."""

import numpy as np

from edge.arrays import Floats, Mask
from edge.jit import kernel
from edge.vision.context import EDGE, ROCK, TO_CENTRE_X, TO_CENTRE_Y
from edge.vision.graph import Graph
from edge.vision.haar import Bank, Channels, Sampler
from edge.vision.tiles import Tile, on_all_cores, tiles

CHANNELS = 6
BRIGHTNESS, GRADIENT, EDGE_CHANCE, EDGE_LOGIT, ROCK_CHANCE, PARTING = range(CHANNELS)

_DOUBT_LOGIT = -3.5  # below it the context is sure that there is no edge
_TILE_CELLS = (32, 256)  # features and kernel values of one tile fit in the L2 cache
_BATCH_TIMES_GRAPH_BYTES = 2**26  # keeps that so for an SVM with thousands of centres
_CHANCE_OF_BYTE = (255 / (1 + np.exp((128 - np.arange(256)) / 20))).round().astype(np.uint8)


def svm_inputs(planes: Floats, maps: Floats) -> tuple[Channels, Mask]:
    """The channels that the bank reads, and the cells in doubt."""
    channels = np.empty((CHANNELS, *maps.shape[1:]), np.uint8)
    bands = [rows for rows, _ in tiles(maps.shape[1:], (128, maps.shape[2]))]
    on_all_cores(lambda b: _fill(planes, maps, _CHANCE_OF_BYTE, b.start, b.stop, channels), bands)
    return channels, maps[EDGE] > _DOUBT_LOGIT


def boundary_map(bank: Bank, svm: Graph, channels: Channels, doubt: Mask) -> Floats:
    """About the chance of an outline at each place, and 0 where there is no doubt.

    Under a squared hinge loss the decision value tends to 2 p - 1. It is not cut off above, so
    that a ridge keeps its crest.
    """
    sampler = Sampler(bank)
    boundary = np.zeros(doubt.shape, np.float32)

    def classify(tile: Tile) -> None:
        if doubt[tile].any():
            decision = decide(svm, sampler(channels, doubt, tile))
            boundary[tile][doubt[tile]] = np.maximum(decision + 1, 0) / 2

    on_all_cores(classify, tiles(doubt.shape, _TILE_CELLS))
    return boundary


def decide(svm: Graph, features: Floats) -> Floats:
    """The SVM's decision value for each row; above 0 is a boundary."""
    batch = max(_BATCH_TIMES_GRAPH_BYTES // len(svm.onnx), 64)
    parts = [svm(features[start : start + batch]) for start in range(0, len(features), batch)]
    return np.concatenate(parts)[:, 0]


@kernel
def _byte(value: float) -> np.uint8:
    return np.uint8(np.int32(min(max(np.float32(value), np.float32(0)), np.float32(255))))


@kernel
def _fill(
    planes: Floats, maps: Floats, chance: Channels, start: int, stop: int, out: Channels
) -> None:
    rows, cols = maps.shape[1:]
    for y in range(start, stop):
        up, down = max(y - 1, 0), min(y + 1, rows - 1)
        for x in range(cols):
            a, b, c, d = planes[0, y, x], planes[1, y, x], planes[2, y, x], planes[3, y, x]
            out[BRIGHTNESS, y, x] = _byte(128 + 10 * (a + b + c + d))
            out[GRADIENT, y, x] = _byte(60 * (abs(a - d) + abs(b - c)))
            out[EDGE_LOGIT, y, x] = _byte(128 + 20 * maps[EDGE, y, x])
            out[ROCK_CHANCE, y, x] = _byte(128 + 20 * maps[ROCK, y, x])
        for x in range(cols):
            out[EDGE_CHANCE, y, x] = chance[out[EDGE_LOGIT, y, x]]
            out[ROCK_CHANCE, y, x] = chance[out[ROCK_CHANCE, y, x]]
            # The ways to the centres point apart where two rocks meet.
            across = (
                maps[TO_CENTRE_X, y, min(x + 1, cols - 1)] - maps[TO_CENTRE_X, y, max(x - 1, 0)]
            )
            along = maps[TO_CENTRE_Y, down, x] - maps[TO_CENTRE_Y, up, x]
            out[PARTING, y, x] = _byte(100 + 70 * (across + along))
