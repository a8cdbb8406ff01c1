"""How well outlines agree with reference outlines."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from edge.arrays import Doubles, Labels
from edge.sizing.fragments import size_outlines
from edge.sizing.geometry import Geometry
from edge.sizing.view import View
from edge.training.picture import IGNORE

SMALLEST_COUNTED_PX = 200
MATCH_IOU = 0.5


@dataclass(frozen=True)
class Agreement:
    """One picture. Each tally is: predicted and matched, predicted, true and matched, true."""

    by_area: Doubles
    by_count: Doubles
    matched_iou: Doubles
    p50_error: float
    p80_error: float


def overlaps(regions: Labels, reference: Labels, count: int) -> sparse.csr_array:
    """Pixels shared by each region (row) and each reference label (column), less the ignored."""
    known = reference != IGNORE
    rows, cols = regions[known], reference[known]
    shape = (count, cols.max(initial=0) + 1)
    return sparse.coo_array((np.ones(len(rows)), (rows, cols)), shape).tocsr()


def agreement(predicted: Labels, reference: Labels) -> Agreement:
    shared = overlaps(predicted, reference, predicted.max() + 1).tocoo()
    areas = shared.sum(1), shared.sum(0)
    iou = shared.data / (areas[0][shared.row] + areas[1][shared.col] - shared.data)
    match = (iou > MATCH_IOU) & (shared.row > 0) & (shared.col > 0)
    groups = []
    for area, matched in zip(areas, (shared.row[match], shared.col[match]), strict=True):
        groups += [sizes[sizes >= SMALLEST_COUNTED_PX] for sizes in (area[matched], area[1:])]
    found, true = (_p50_p80_px(x * (reference != IGNORE)) for x in (predicted, reference))
    return Agreement(
        np.array([group.sum() for group in groups]),
        np.array([len(group) for group in groups], np.float64),
        iou[match & (areas[1][shared.col] >= SMALLEST_COUNTED_PX)],
        *(np.abs(found - true) / np.maximum(true, 1)),
    )


def figures(pictures: Iterable[Agreement]) -> dict[str, float]:
    each = list(pictures)

    def f1(tallies: list[Doubles]) -> float:
        total = np.sum(tallies, 0)
        precision, recall = total[::2] / np.maximum(total[1::2], 1)
        return float(2 * precision * recall / (precision + recall)) if precision else 0.0

    count_f1 = f1([a.by_count for a in each])
    iou = np.concatenate([a.matched_iou for a in each])
    result = {
        "area_f1": f1([a.by_area for a in each]),
        "count_f1": count_f1,
        "pq": count_f1 * iou.sum() / max(len(iou), 1),
        "p50_error": np.median([a.p50_error for a in each]),
        "p80_error": np.median([a.p80_error for a in each]),
        "p80_within_25": np.mean([a.p80_error <= 0.25 for a in each]),
    }
    return {name: round(float(value), 3) for name, value in result.items()}


def _p50_p80_px(labels: Labels) -> Doubles:
    """Of the minor axes, weighted by area, with no correction of any kind."""
    everywhere = np.ones(labels.shape, np.bool_)
    table = size_outlines(
        labels, everywhere, ~everywhere, Geometry.of(View(), labels.shape)
    ).fragments
    counted = np.flatnonzero(table.area_px >= SMALLEST_COUNTED_PX)
    if not len(counted):
        return np.zeros(2)
    order = counted[np.argsort(table.size_px[counted])]
    area = table.area_px[order]
    return np.interp([0.5, 0.8], (np.cumsum(area) - area / 2) / area.sum(), table.size_px[order])
