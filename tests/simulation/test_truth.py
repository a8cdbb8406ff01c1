from itertools import product

import numpy as np
import pytest
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from edge.simulation import Material, Scene
from edge.simulation.shapes import sieve_size, stock


@pytest.mark.parametrize("curve", ["swebrec", "rosin_rammler"])
def test_the_curve_has_the_p50_and_top_size_asked_for(curve):
    material = Material.of(Scene(curve=curve, p50_mm=150, uniformity=1.1, top_ratio=3))
    assert material.p50_mm == pytest.approx(150)
    assert material.passing(440) < material.passing(450) == pytest.approx(1)


def test_swebrec_p80_follows_the_formula():
    material = Material.of(Scene(p50_mm=200, uniformity=2, top_ratio=4))
    assert material.p80_mm == pytest.approx(400, rel=1e-3)


def test_added_fines_keep_the_proportions_of_the_rocks():
    plain, fine = Material.of(Scene()), Material.of(Scene(fines_share=0.3))
    assert fine.fines_share == pytest.approx(0.3)
    assert fine.p50_mm < plain.p50_mm
    for sieve_mm in (50, 400):
        kept = (1 - fine.passing(sieve_mm)) / (1 - plain.passing(sieve_mm))
        assert kept == pytest.approx(0.7 / (1 - plain.fines_share))


@pytest.mark.parametrize(
    ("sides", "hole"), [((5, 1, 1), 1), ((5, 2, 1.5), 2), ((5, 2, 0.1), 2.1 / 2**0.5)]
)
def test_a_block_passes_end_first_and_a_plate_on_the_diagonal(sides, hole):
    askew = Rotation.from_rotvec([0.3, -0.8, 0.5])
    corners = askew.apply(np.array([*product((0.0, 1.0), repeat=3)]) * sides)
    assert sieve_size(corners) == pytest.approx(hole, rel=0.02)


def test_shapes_have_the_size_and_volume_that_they_state():
    shapes = stock(0, 0.4)
    for corners, volume in zip(shapes.corners, shapes.volumes, strict=True):
        assert sieve_size(corners) == pytest.approx(1, rel=0.02)
        assert ConvexHull(corners).volume == pytest.approx(volume, rel=0.01)
