"""The context net's view of a picture, at every scale at once."""

from typing import cast

import cv2
import numpy as np

from edge.arrays import Floats, Image
from edge.jit import kernel
from edge.vision.graph import Graph
from edge.vision.planes import mirrored_planes, normalised_planes
from edge.vision.tiles import Tile, on_all_cores, tiles

MAPS = 5
EDGE, ROCK, TO_CENTRE_X, TO_CENTRE_Y, LOG_RADIUS = range(MAPS)
TYPICAL_RADIUS_CELLS = 12.0

_STRIDE_CELLS = 16
_TILE_CELLS = (512, 704)
_MARGIN_CELLS = 32
_SMALLEST_LEVEL_PX = 160
# How far a coarser level is believed, by the radius of the rock that it sees there, in its cells.
_TRUST_RADII_CELLS = (5.0, 16.0, 48.0)
_TRUST = (0.0, 0.45, 0.8)


def pyramid_planes(image: Image) -> list[Floats]:
    """The net's input at full size, at half size, and so on."""
    levels = [image]
    while min(levels[-1].shape[:2]) >= 2 * _SMALLEST_LEVEL_PX:
        height, width = levels[-1].shape[:2]
        even = levels[-1][: height // 2 * 2, : width // 2 * 2]
        half = cv2.resize(even, (width // 2, height // 2), interpolation=cv2.INTER_AREA)
        levels.append(cast(Image, half))
    return on_all_cores(normalised_planes, levels)


def context_maps(net: Graph, pyramid: list[Floats]) -> Floats:
    """(5, rows, cols) on the finest level's cells.

    EDGE and ROCK are logits. TO_CENTRE is the way to the centre of the cell's rock, in radii, and
    LOG_RADIUS is the log of that radius over TYPICAL_RADIUS_CELLS.

    The net sees a few hundred pixels at a time. Larger rocks are whole only at a coarser level,
    so each level overrules the next finer one where it sees a large rock. Those rocks decide
    P80 and the coarse levels are cheap, so each is averaged with its mirror image.
    """
    levels = [np.empty((MAPS, *planes.shape[1:]), np.float32) for planes in pyramid]
    jobs = [
        (planes, tile, maps, planes is not pyramid[0])
        for planes, maps in zip(pyramid, levels, strict=True)
        for tile in tiles(planes.shape[1:], _TILE_CELLS, _STRIDE_CELLS)
    ]
    # The longest first, so that the cores finish together.
    jobs.sort(key=lambda job: -job[0][0][job[1]].size * (1 + job[3]))
    on_all_cores(lambda job: _run_tile(net, *job), jobs)
    while len(levels) > 1:
        coarse = levels.pop()
        _blend_into(levels[-1], coarse)
    return levels[0]


def mirrored_maps(maps: Floats) -> Floats:
    mirrored = maps[:, :, ::-1].copy()
    mirrored[TO_CENTRE_X] *= -1
    return mirrored


def _run_tile(net: Graph, planes: Floats, tile: Tile, maps: Floats, both_ways: bool) -> None:
    rows, cols = tile
    top, left = max(rows.start - _MARGIN_CELLS, 0), max(cols.start - _MARGIN_CELLS, 0)
    window = planes[:, top : rows.stop + _MARGIN_CELLS, left : cols.stop + _MARGIN_CELLS]
    result = _run(net, window)
    if both_ways:
        result = (result + mirrored_maps(_run(net, mirrored_planes(window)))) / 2
    maps[:, rows, cols] = result[
        :, rows.start - top : rows.stop - top, cols.start - left : cols.stop - left
    ]


def _run(net: Graph, planes: Floats) -> Floats:
    rows, cols = planes.shape[1:]
    padding = (0, 0), (0, -rows % _STRIDE_CELLS), (0, -cols % _STRIDE_CELLS)
    return net(np.pad(planes, padding)[None])[0, :, :rows, :cols]


def _blend_into(fine: Floats, coarse: Floats) -> None:
    knots = np.log(np.array(_TRUST_RADII_CELLS) / TYPICAL_RADIUS_CELLS)
    trust = np.interp(coarse[LOG_RADIUS], knots, _TRUST).astype(np.float32)
    trust *= sigmoid(coarse[ROCK] + 1)
    coarse[LOG_RADIUS] += np.log(2)

    def doubled(values: Floats) -> Floats:
        return cast(Floats, cv2.resize(values, None, fx=2, fy=2))

    wide_trust = doubled(trust)
    on_all_cores(lambda k: _mix(fine[k], doubled(coarse[k]), wide_trust), range(MAPS))


@kernel
def _mix(fine: Floats, coarse: Floats, trust: Floats) -> None:
    for row in range(min(len(fine), len(coarse))):
        for col in range(min(fine.shape[1], coarse.shape[1])):
            fine[row, col] += (coarse[row, col] - fine[row, col]) * trust[row, col]


def sigmoid(logits: Floats) -> Floats:
    return np.asarray(np.tanh(logits * 0.5) * 0.5 + 0.5, np.float32)
