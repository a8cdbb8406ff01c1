import numpy as np
import pytest

from edge.training.picture import IGNORE
from edge.training.scoring import agreement, figures


def two_rocks():
    labels = np.zeros((60, 100), np.int32)
    labels[:20, :20], labels[:40, 40:80] = 1, 2
    return labels


def test_a_missed_rock_costs_its_area():
    found = np.where(two_rocks() == 2, 9, 0).astype(np.int32)
    scores = figures([agreement(found, two_rocks())])
    assert scores["area_f1"] == pytest.approx(2 * 0.8 / 1.8, abs=1e-3)
    assert scores["count_f1"] == pytest.approx(2 / 3, abs=1e-3)


def test_ignored_ground_counts_for_nothing():
    reference = np.where(two_rocks() == 1, IGNORE, two_rocks())
    scores = figures([agreement(two_rocks(), reference)])
    assert (scores["area_f1"], scores["pq"], scores["p80_error"]) == (1, 1, 0)


def test_finding_nothing_scores_zero():
    scores = figures([agreement(two_rocks() * 0, two_rocks())])
    assert (scores["area_f1"], scores["p80_error"]) == (0, 1)
