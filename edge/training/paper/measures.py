"""The paper's two measures: accuracy on balanced pixels, and the lines of a marker watershed."""

from collections.abc import Iterable

import cv2
import numpy as np
from scipy import ndimage
from skimage.segmentation import watershed

from edge.arrays import Doubles, Floats, Image, Labels
from edge.training.paper.recipe import Classifier
from edge.training.paper.samples import Samples, distance_px, labelling_mask, tolerance_px
from edge.training.picture import IGNORE, Picture
from edge.training.targets import outline_mask
from edge.vision.boundary import boundary_map, decide
from edge.vision.graph import Graph
from edge.vision.haar import Bank
from edge.vision.outline import gather_evidence

Figures = dict[str, float]
LEVELS = np.linspace(0, 1, 201)


def boundary_at_pixels(image: Image, context: Graph | None, bank: Bank, svm: Graph) -> Floats:
    evidence = gather_evidence(image, context)
    boundary = boundary_map(bank, svm, evidence.channels, evidence.doubt)
    return np.asarray(cv2.resize(boundary, image.shape[1::-1]))


def balanced(found_share: float, false_share: float) -> Figures:
    """From the shares of boundary pixels and of other pixels that were called boundary."""
    return {
        "accuracy": round(float(found_share + 1 - false_share) / 2, 4),
        "precision": round(float(found_share / max(found_share + false_share, 1e-9)), 4),
        "recall": round(float(found_share), 4),
    }


def sample_figures(fit: Classifier, samples: Samples) -> Figures:
    called = decide(fit.svm, samples.features(fit.bank)) > 0
    return balanced(called[samples.is_boundary].mean(), called[~samples.is_boundary].mean())


def shares_above_levels(boundary: Floats, labels: Labels) -> Doubles:
    """(2, levels): the shares of boundary pixels, and of other pixels, above each level."""
    values = (np.sort(boundary[mask]) for mask in labelling_mask(labels))
    return np.array(
        [(len(v) - np.searchsorted(v, LEVELS, "right")) / max(len(v), 1) for v in values]
    )


def watershed_figures(maps: Iterable[tuple[Floats, Picture]]) -> Figures:
    """Flood from a marker in each true fragment. A line counts if one of the other kind is near."""
    tallies = np.zeros((2, 2))
    for boundary, picture in maps:
        labels, near_px = picture.labels, tolerance_px(picture.labels)
        known = distance_px(labels == IGNORE) > near_px
        true = outline_mask(labels)
        found = outline_mask(watershed(boundary, _markers(labels, distance_px(true))))
        for tally, (line, other) in zip(tallies, ((found, true), (true, found)), strict=True):
            tally += (distance_px(other)[line & known] <= near_px).sum(), (line & known).sum()
    precision, recall = tallies[:, 0] / np.maximum(tallies[:, 1], 1)
    return {"precision": round(float(precision), 4), "recall": round(float(recall), 4)}


def _markers(labels: Labels, depth_px: Floats) -> Labels:
    """Each fragment's innermost pixel."""
    markers = np.zeros_like(labels)
    fragments = np.setdiff1d(labels, [0, IGNORE])
    for k, place in enumerate(ndimage.maximum_position(depth_px, labels, fragments), 1):
        markers[place] = k
    return markers
