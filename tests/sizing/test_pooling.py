import numpy as np
import pytest

from edge.messages.summary import State, Summary
from edge.sizing.curves import rosin_rammler
from edge.sizing.passing import Curve
from edge.sizing.pooling import pool

SIZES_MM = np.geomspace(1, 3000, 200)


def face(x50_mm, systematic=0.0, sampling=0.1, calibrated=True):
    curve = Curve(SIZES_MM, rosin_rammler(SIZES_MM, x50_mm, 1.5))
    return Summary(
        state=State.MEASURED,
        size_mm=curve.sizes(),
        interval_mm=curve.intervals(np.full(2, 1.96 * np.hypot(systematic, sampling))),
        systematic_error=(systematic, systematic),
        passing=curve.passing([31.5, 63, 125, 250, 500], 20),
        resolution_mm=20,
        fines_share=float(curve.share_at(20)),
        calibrated=calibrated,
    )


def half_width(pooled):
    return np.log(pooled.interval_mm.p50[1] / pooled.size_mm.p50)


def test_one_face_pools_to_itself():
    one = face(200, systematic=0.05)
    pooled = pool([one])
    assert (pooled.size_mm, pooled.passing) == (one.size_mm, one.passing)
    assert pooled.interval_mm.p80 == pytest.approx(one.interval_mm.p80, rel=0.002)


def test_curves_are_averaged_rather_than_their_percentiles():
    mixed = (rosin_rammler(SIZES_MM, 50, 1.5) + rosin_rammler(SIZES_MM, 400, 1.5)) / 2
    pooled = pool([face(50), face(400)]).size_mm
    assert [pooled.p50, pooled.p80] == pytest.approx(np.interp([0.5, 0.8], mixed, SIZES_MM), 0.05)


def test_frames_without_sizes_are_passed_over():
    dark = Summary(state=State.DARK)
    assert pool([]) is None
    assert pool([dark]) is None
    assert pool([dark, face(200)]).faces == 1


def test_one_uncorrected_face_makes_the_pool_uncalibrated():
    assert pool([face(200), face(210)]).calibrated
    assert not pool([face(200), face(210, calibrated=False)]).calibrated


def test_more_faces_narrow_the_interval_down_to_the_systematic_error():
    widths = [half_width(pool([face(200, systematic=0.05)] * n)) for n in (2, 10, 300)]
    assert widths == sorted(widths, reverse=True)
    assert widths[-1] == pytest.approx(1.96 * 0.05, rel=0.02)


def test_intervals_hold_the_truth_about_95_times_in_100():
    rng = np.random.default_rng(1)
    stock = [face(x50_mm, sampling=0.15) for x50_mm in 200 * rng.lognormal(0, 0.15, 300)]
    truth = pool(stock).size_mm.p50
    pools = [pool([stock[i] for i in rng.integers(300, size=10)]) for _ in range(120)]
    held = np.mean([p.interval_mm.p50[0] <= truth <= p.interval_mm.p50[1] for p in pools])
    assert 0.9 <= held <= 0.995
