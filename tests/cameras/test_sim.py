import numpy as np
import pytest

import edge.simulation
from edge.cameras import open_source
from edge.cameras.settings import SourceSettings


def frames(address, count=1):
    source = open_source(SourceSettings(source=f"sim://{address}&width_px=128"))
    return [source.grab().picture for _ in range(count)]


def test_each_frame_and_each_name_shows_a_new_face_and_a_seed_repeats_them():
    first, second = frames("a?seed=1", 2)
    assert first.shape == (72, 128, 3)
    assert np.array_equal(first, *frames("a?seed=1"))
    for other in [second, *frames("b?seed=1"), *frames("a?seed=2")]:
        assert not np.array_equal(first, other)


def test_a_draw_point_drifts_towards_fines_and_stays_there(monkeypatch):
    class Sizes:
        def __init__(self, scene):
            self.image = scene.p50_mm

    monkeypatch.setattr(edge.simulation, "render", Sizes)
    drift = "a?p50_mm=640&drift_to_p50_mm=40&drift_after_frames=1&drift_frames=2"
    assert frames(drift, 5) == pytest.approx([640, 640, 160, 40, 40])
