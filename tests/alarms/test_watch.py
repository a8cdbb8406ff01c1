import random
from datetime import timedelta

import pytest

from edge.service.alarms.limits import Moisture
from edge.service.alarms.profile import Profile
from edge.service.alarms.watch import Watch
from tests.alarms.frames import NOON, config, face, unusable

TABLE = """alarms:
  wet_muck:
    classes:
      - {name: C3, fines_share: 0.5, moisture_percent: 11}
      - {name: B3, fines_share: 0.3, moisture_percent: 11}"""


class Camera:
    def __init__(self, top=""):
        self.watch, self.random = Watch(), random.Random(1)
        self.configure(top)

    def configure(self, top="", camera=""):
        self.profile = Profile.of(config(top, camera), "dp")

    def see(self, *summaries, every_s=0, moisture=None):
        """The changes, as `name state`."""
        alarms = [a for s in summaries for a in self.watch.see(s, every_s, self.profile, moisture)]
        return [f"{alarm.name} {alarm.state}" for alarm in alarms]

    def draw(self, count, fines=0.2, p50=150, **changes):
        """Faces that scatter as the simulator's do."""
        scatter = self.random.lognormvariate
        faces = [
            face(fines * scatter(0, 0.2), p50 * scatter(0, 0.15), **changes) for _ in range(count)
        ]
        return self.see(*faces)


def test_a_cut_boulder_raises_oversize_and_only_new_faces_well_under_the_limit_clear_it():
    camera = Camera()
    assert camera.see(face(), face(top=1300, top_cut=True, seq=2)) == ["oversize raised"]
    alarm = camera.watch.alarms["oversize"]
    assert (alarm.value, alarm.limit, alarm.unit, alarm.seq) == (1300, 1200, "mm", 2)
    assert "out of view" in alarm.message
    assert camera.see(*[face(top=1150), face(top=1250)] * 3) == []
    assert camera.see(face(), *[face(repeat=True)] * 5, unusable(), face(size_mm=None)) == []
    later = NOON + timedelta(hours=1)
    assert camera.see(face(captured_at=later)) == ["oversize cleared"]
    alarm = camera.watch.alarms["oversize"]
    assert (alarm.raised_at, alarm.since) == (NOON, later)


def test_a_changed_limit_applies_to_the_pile_in_view():
    camera, same = Camera(), face(top=1000, repeat=True)
    assert camera.see(face(top=1000)) == []
    camera.configure("alarms: {oversize: {limit_mm: 900}}")
    assert camera.see(same) == ["oversize raised"]
    camera.configure("alarms: {oversize: {limit_mm: 1500}}")
    assert camera.see(unusable()) == []
    assert camera.see(same) == ["oversize cleared"]


def test_fines_need_two_faces_near_the_limit_but_one_far_above_it():
    camera = Camera()
    assert camera.see(face(0.62), *[face(0.62, repeat=True)] * 3, face(0.4), face(0.62)) == []
    assert camera.see(face(0.61)) == ["fines raised"]
    assert camera.see(*[face(0.56)] * 4, face(0.4), face(0.4)) == []
    assert camera.see(face(0.4)) == ["fines cleared"]
    too_fine_for_a_size = unusable("no_rock", fines_share=0.99)
    assert camera.see(*[too_fine_for_a_size] * 12) == ["fines raised"]


def test_repeats_count_as_time_for_blocked_and_the_date_does_not():
    camera = Camera("alarms: {oversize: off}")
    stepped = face(top=1400, repeat=True, captured_at=NOON + timedelta(days=400))
    assert camera.see(face(top=1400), *[stepped] * 5, every_s=600) == []
    assert camera.see(unusable("obstructed"), every_s=600) == []
    assert camera.see(stepped) == ["blocked raised"]
    assert camera.see(*[unusable("dust")] * 3, face()) == []
    assert camera.see(face()) == ["blocked cleared"]


def test_boulders_that_are_drawn_off_do_not_add_up_to_blocked():
    camera = Camera("alarms: {oversize: off}")
    assert camera.see(*[face(top=1400), face(top=1400), face()] * 10, every_s=1000) == []


def test_no_view_is_patient_with_a_loader_and_needs_two_good_frames():
    camera = Camera()
    assert camera.see(*[unusable("obstructed")] * 90, every_s=10) == []
    assert camera.see(unusable("obstructed"), every_s=10) == ["no_view raised"]
    assert camera.see(face(), unusable(), face()) == []
    assert camera.see(face(repeat=True)) == ["no_view cleared"]
    assert camera.see(*[unusable()] * 9) == []
    assert camera.see(unusable()) == ["no_view raised"]
    assert "the picture is black" in camera.watch.alarms["no_view"].message


def test_a_camera_that_sends_nothing_raises_no_view():
    camera = Camera()
    camera.see(face(), face())
    assert camera.watch.see_nothing(1000, camera.profile, NOON) == []
    [alarm] = camera.watch.see_nothing(1100, camera.profile, NOON)
    assert (alarm.name, alarm.state, alarm.seq) == ("no_view", "raised", None)
    assert camera.see(face()) == []


def test_doubled_fines_under_the_limit_raise_size_shift_within_five_faces_until_they_return():
    camera = Camera()
    assert camera.draw(40) == []
    assert camera.draw(5, fines=0.4) == ["size_shift raised"]
    alarm = camera.watch.alarms["size_shift"]
    assert (alarm.quantity, alarm.limit) == ("fines_share", pytest.approx(0.2, abs=0.02))
    assert camera.draw(60, fines=0.35) + camera.see(*[face(repeat=True)] * 20) == []
    assert camera.see(*[face(0.2, 150)] * 5) == ["size_shift cleared"]


@pytest.mark.parametrize(
    ("more_fines", "fragments", "changes"), [(1.5, 400, ["size_shift raised"]), (1, 200, [])]
)
def test_fines_per_fragment_see_through_boulders_but_fewer_fragments_are_not_more_fines(
    more_fines, fragments, changes
):
    def faces(count, fines, fragments):
        """Boulders hide up to 60% of each."""
        shown = [(1, 0.4, 0.7, 0.55, 0.85)[n % 5] for n in range(count)]
        return [face(fines * share, fragments=round(fragments * share)) for share in shown]

    camera = Camera()
    assert camera.see(*faces(40, 0.3, 400)) == []
    assert camera.see(*faces(5, 0.3 * more_fines, fragments)) == changes


@pytest.mark.parametrize(("p50", "word"), [(80, "fallen"), (260, "risen")])
def test_a_new_size_raises_size_shift_and_becomes_usual_in_the_end(p50, word):
    camera = Camera("alarms: {oversize: off}")
    assert camera.draw(40) + camera.draw(6, p50=p50) == ["size_shift raised"]
    assert f"P80 has {word}" in camera.watch.alarms["size_shift"].message
    assert camera.draw(80, p50=p50) == []
    assert camera.draw(100, p50=p50)[-1] == "size_shift cleared"
    assert "has not come back" in camera.watch.alarms["size_shift"].message


def test_a_slow_drift_is_caught():
    camera = Camera()
    camera.draw(100)
    changes = [change for n in range(60) for change in camera.draw(1, fines=0.2 + n / 600)]
    assert changes == ["size_shift raised"]


def test_steady_rock_stays_quiet_and_its_history_bounded():
    camera = Camera()
    assert camera.draw(4000).count("size_shift raised") < 4
    assert camera.watch.history.faces == 200
    assert len(camera.watch.tops_mm) == 20


def test_one_odd_face_is_no_shift_however_often_it_is_seen():
    camera = Camera()
    usual = [face(0.2, 150)] * 3
    assert camera.draw(40) == []
    assert camera.see(*usual, face(0.7, 20), *[face(0.7, 20, repeat=True)] * 30, *usual) == []


@pytest.mark.parametrize(
    ("view", "changes"),
    [
        ("scale: {mm_per_px: 5}", {}),
        ("correction: {factor: 0.5}", {}),
        ("", {"model": "two"}),
        ("", {"resolution_mm": 100}),
    ],
)
def test_a_change_in_the_measuring_is_no_shift_in_the_rock(view, changes):
    camera = Camera()
    camera.draw(40)
    camera.configure(camera=view)
    assert camera.draw(40, fines=0.35, p50=75, **changes) == []


def test_a_new_model_does_not_clear_a_shift():
    camera = Camera()
    assert camera.draw(40) + camera.draw(6, fines=0.4) == ["size_shift raised"]
    assert camera.draw(99, model="two") == []
    assert camera.draw(1, model="two") == ["size_shift cleared"]
    assert "not known" in camera.watch.alarms["size_shift"].message


def test_wet_muck_follows_the_table_and_clears_only_with_a_view_and_good_moisture():
    camera, wet, dry = Camera(TABLE), Moisture(12, 12), Moisture(5, 5)
    assert camera.see(face(0.2), moisture=wet) + camera.see(face(0.35), moisture=dry) == []
    [alarm] = camera.watch.see_moisture(wet, camera.profile, NOON)
    assert (alarm.muck_class, alarm.moisture_percent) == ("B3", 12)
    assert camera.see(face(0.55), moisture=wet) == ["wet_muck raised"]
    assert camera.watch.alarms["wet_muck"].muck_class == "C3"
    assert camera.see(face(0.35), moisture=Moisture(10.5, 10.5)) == []
    assert camera.see(*[face(0.1)] * 5) == []
    assert camera.see(face(0.1), moisture=Moisture(5, None)) == []
    assert camera.see(unusable(), moisture=dry) == []
    assert camera.watch.see_moisture(dry, camera.profile, NOON) == []
    assert camera.see(face(0.35), moisture=dry) == ["wet_muck cleared"]
    assert "safe" not in camera.watch.alarms["wet_muck"].message
