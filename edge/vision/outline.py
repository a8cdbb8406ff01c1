"""A picture to its fragments, stage by stage."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.arrays import Doubles, Floats, Image, Labels, Mask
from edge.vision.boundary import boundary_map, svm_inputs
from edge.vision.choice import best_regions, to_pixels, trim
from edge.vision.context import MAPS, ROCK, context_maps, pyramid_planes, sigmoid
from edge.vision.graph import Graph
from edge.vision.haar import Channels
from edge.vision.model import Model
from edge.vision.planes import normalised_planes
from edge.vision.regions import cell_sums, describe
from edge.vision.tiles import on_all_cores
from edge.vision.tree import Tree, region_tree
from edge.vision.watershed import basins

LEAST_SCORE = 0.45
# With worth in proportion to area, doubtful clumps win over their parts and sizes read coarse.
_AREA_POWER = 0.6
_SCORE_BATCH = 2048

StageDone = Callable[[str], object]


@dataclass(frozen=True)
class Evidence:
    """All that is known of a picture before the parts that a site refits."""

    shape_px: tuple[int, int]
    planes: Floats
    maps: Floats
    channels: Channels
    doubt: Mask


@dataclass(frozen=True)
class Candidates:
    tree: Tree
    area_cells: Doubles
    nodes: NDArray[np.int64]
    features: Floats
    unlike_rock: Mask
    gap: Mask
    """Cells of the crevices between rocks, which the watershed shares out among them."""


def outline(image: Image, model: Model, done: StageDone = lambda stage: None) -> Labels:
    """The fragments of a BGR picture, at its size. `done` is told of each finished stage."""
    evidence = gather_evidence(np.ascontiguousarray(image), model.context)
    done("context net")
    boundary = boundary_map(model.bank, model.svm, evidence.channels, evidence.doubt)
    done("Haar features and SVM")
    found = candidates(evidence, boundary)
    done("watershed and region tree")
    labels = choose(found, region_scores(model.region_score, found), evidence.shape_px)
    done("choice of fragments")
    return labels


def gather_evidence(image: Image, context: Graph | None) -> Evidence:
    shape_px = image.shape[0], image.shape[1]
    if context is None:
        planes = normalised_planes(image)
        grey = np.asarray(cv2.cvtColor(image, cv2.COLOR_BGR2GRAY), np.uint8)
        no_maps = np.zeros((MAPS, *planes.shape[1:]), np.float32)
        return Evidence(shape_px, planes, no_maps, grey[None], np.ones(shape_px, np.bool_))
    pyramid = pyramid_planes(image)
    maps = context_maps(context, pyramid)
    return Evidence(shape_px, pyramid[0], maps, *svm_inputs(pyramid[0], maps))


def candidates(evidence: Evidence, boundary: Floats) -> Candidates:
    maps = evidence.maps
    if boundary.shape != maps.shape[1:]:
        boundary = np.asarray(cv2.resize(boundary, maps.shape[:0:-1], interpolation=cv2.INTER_AREA))
    cells, leaves = basins(boundary)
    rock = sigmoid(maps[ROCK])
    tree = region_tree(cells, leaves, boundary)
    sums = cell_sums(cells, leaves, boundary, rock, maps, evidence.planes)
    unlike_rock = rock < 0.5
    return Candidates(tree, *describe(tree, sums), unlike_rock, unlike_rock & (boundary > 0.05))


def region_scores(region_score: Graph, found: Candidates) -> Floats:
    """How well each candidate is expected to match a real rock, from 0 to 1."""
    starts = range(0, len(found.nodes), _SCORE_BATCH)
    parts = on_all_cores(lambda k: region_score(found.features[k : k + _SCORE_BATCH]), starts)
    return np.concatenate([np.empty((0, 1), np.float32), *parts])[:, 0]


def choose(found: Candidates, scores: Floats, shape_px: tuple[int, int]) -> Labels:
    worth = np.zeros(len(found.area_cells))
    worth[found.nodes] = (scores - LEAST_SCORE) * found.area_cells[found.nodes] ** _AREA_POWER
    cells = best_regions(found.tree.children, worth)[found.tree.cells]
    trim(cells, found.gap, found.unlike_rock)
    return to_pixels(cells, *shape_px)
