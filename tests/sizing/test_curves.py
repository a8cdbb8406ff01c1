import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.sizing.curves import fit_rosin_rammler, fit_swebrec, rosin_rammler, swebrec
from edge.sizing.passing import Curve

quick = settings(max_examples=30, derandomize=True, deadline=None)


def test_the_distributions_pass_known_points():
    assert rosin_rammler([0, 100, 200], 100, 2) == pytest.approx([0, 0.5, 15 / 16])
    assert swebrec([0, 25, 100, 400, 900], 100, 400, 2) == pytest.approx([0, 0.2, 0.5, 1, 1])


@quick
@given(st.floats(10, 1000), st.floats(0.6, 3))
def test_rosin_rammler_is_recovered(x50_mm, n):
    size_mm = x50_mm * np.geomspace(0.2, 2, 12)
    fit = fit_rosin_rammler(size_mm, rosin_rammler(size_mm, x50_mm, n))
    assert (fit.x50_mm, fit.n, fit.rms) == pytest.approx((x50_mm, n, 0), rel=0.001)


@quick
@given(st.floats(10, 1000), st.floats(2.5, 6), st.floats(1.5, 4))
def test_swebrec_is_recovered(x50_mm, top_ratio, b):
    size_mm = x50_mm * np.geomspace(0.1, 2.2, 19)
    fit = fit_swebrec(size_mm, swebrec(size_mm, x50_mm, x50_mm * top_ratio, b))
    assert (fit.x50_mm, fit.xmax_mm, fit.b) == pytest.approx((x50_mm, x50_mm * top_ratio, b), 0.05)


def test_two_populations_show_in_the_residual():
    size_mm = np.geomspace(10, 500, 19)
    share = (rosin_rammler(size_mm, 20, 3) + rosin_rammler(size_mm, 400, 3)) / 2
    assert fit_rosin_rammler(size_mm, share).rms > 0.05


def test_one_size_fixes_no_curve():
    points = np.full(9, 80.0), np.linspace(0.1, 0.9, 9)
    assert (fit_rosin_rammler(*points), fit_swebrec(*points)) == (None, None)


@quick
@given(st.floats(0.01, 0.89))
def test_size_and_share_are_inverse_above_and_below_the_first_knot(share):
    curve = Curve(np.array([20.0, 90, 400]), np.array([0.3, 0.5, 0.9]), tail_n=1.3)
    assert curve.share_at(curve.size_at(share)) == pytest.approx(share)
