"""A camera's frames in a row. The memory goes through JSON between frames, as in the service."""

import cv2
import numpy as np
import pytest

from edge import View, load_model
from edge.tracking.follow import follow
from edge.tracking.memory import Memory
from tests.support.views import (
    dusty,
    grainy,
    moved,
    pile,
    stamped,
    wall_region,
    with_boulder,
    with_patch_of,
    within_walls,
    zoomed,
)

LIVE, FOLDER = 60, None
SCALE = {"mm_per_px": 4}


class Camera:
    def __init__(self, step_s=FOLDER, **settings):
        self.view = View.model_validate({"scale": SCALE} | settings)
        self.step_s, self.stored, self.rng = step_s, "{}", np.random.default_rng(0)

    def send(self, image):
        memory = Memory.model_validate_json(self.stored)
        self.analysis = follow(image, self.view, load_model(), memory, self.step_s)
        self.stored = memory.model_dump_json()
        return self.analysis.summary

    def see(self, image):
        """Through a sensor."""
        return self.send(grainy(image, self.rng))


def test_light_dust_a_clock_and_a_shake_make_no_new_face():
    camera = Camera(LIVE)
    first = camera.see(stamped(pile(), "19:59:59"))
    assert (first.state, first.face, first.repeat) == ("measured", 1, False)
    stored = Memory.model_validate_json(camera.stored)
    for image in pile(), pile() // 2, dusty(pile(), camera.rng), moved(pile(), 0.005):
        again = camera.see(stamped(image, "20:00:00"))
        assert again == first.model_copy(update={"repeat": True})
        assert not camera.analysis.labels.any()
    assert Memory.model_validate_json(camera.stored).face == stored.face


def test_a_boulder_a_bucketful_and_another_pile_are_new_faces():
    camera = Camera(LIVE)
    drawn = with_patch_of(pile(), pile(2))
    images = pile(), drawn, with_boulder(drawn, 0.25, camera.rng), pile(3)
    assert [(s.face, s.repeat) for s in map(camera.see, images)] == [
        (number, False) for number in (1, 2, 3, 4)
    ]


def test_a_face_is_remembered_through_unusable_frames():
    camera = Camera(LIVE)
    summaries = map(camera.see, (pile(), pile() // 40, pile()))
    assert [(s.state, s.face, s.repeat) for s in summaries] == [
        ("measured", 1, False),
        ("dark", None, None),
        ("measured", 1, True),
    ]


def test_a_change_outside_the_region_is_no_new_face():
    camera = Camera(LIVE, region=[(0, 0), (300, 0), (300, 320), (0, 320)])
    camera.see(pile())
    assert camera.see(np.hstack([pile()[:, :320], pile(2)[:, 320:]])).repeat


def test_a_new_scale_measures_the_same_face_again():
    camera = Camera()
    first = camera.send(pile())
    camera.view = View(scale={"mm_per_px": 8})
    again = camera.send(pile())
    assert (again.face, again.repeat) == (1, True)
    assert again.size_mm.p80 == pytest.approx(2 * first.size_mm.p80, rel=0.01)


def test_a_live_camera_is_frozen_until_a_pixel_changes():
    camera = Camera(LIVE)
    assert [camera.send(pile()).state for _ in range(4)] == ["measured"] * 3 + ["frozen"]
    assert camera.send(pile()).size_mm is None
    assert camera.see(pile()).repeat


@pytest.mark.parametrize("step_s", [FOLDER, 0.1])
def test_copies_of_a_file_and_a_quick_burst_are_not_frozen(step_s):
    camera = Camera(step_s)
    summaries = [camera.send(pile()) for _ in range(6)]
    assert all(summary.size_mm for summary in summaries)
    assert [summary.repeat for summary in summaries] == [False] + [True] * 5


@pytest.mark.parametrize("knock", [{"shift": 0.06}, {"zoom": 1.15}])
def test_a_moved_camera_gives_no_size_until_it_is_back(knock):
    camera = Camera(LIVE)
    camera.see(pile())
    for image in moved(pile(), **knock), moved(pile(), **knock), pile(2):
        summary = camera.see(image)
        assert (summary.state, summary.size_mm) == ("camera_moved", None)
    assert camera.see(pile()).repeat


def test_a_moved_camera_measures_again_once_it_is_set_up_anew():
    camera = Camera(LIVE)
    camera.see(pile())
    assert camera.see(moved(pile(), zoom=1.2)).state == "camera_moved"
    camera.view = View(scale={"mm_per_px": 4 / 1.2})
    assert camera.see(moved(pile(), zoom=1.2)).size_mm


def test_the_walls_tell_a_sliding_pile_from_a_moved_camera():
    camera = Camera(region=wall_region(pile()))
    camera.see(within_walls(pile()))
    assert camera.see(within_walls(moved(pile(), 0.08))).face == 2
    assert camera.see(moved(within_walls(pile(2)), 0.05)).state == "camera_moved"


def test_a_folder_whose_view_stood_still_can_be_knocked_and_then_hold_other_photos():
    camera = Camera()
    images = pile(), pile(), moved(pile(), 0.1), pile(2)
    states = [camera.see(image).state for image in images]
    assert states == ["measured", "measured", "camera_moved", "measured"]


def test_a_folder_of_loose_photos_is_measured_whole():
    wide, camera = pile(4, width_px=896, range_mm=4000), Camera()
    left, overlapping = wide[:, :512].copy(), wide[:, 384:].copy()
    upright = cv2.rotate(pile(2), cv2.ROTATE_90_CLOCKWISE)
    photos = left, left, overlapping, upright, upright, upright, pile(3), zoomed(pile(), 1.5)
    summaries = [camera.send(photo) for photo in photos]
    assert [summary.face for summary in summaries] == [1, 1, 2, 3, 3, 3, 4, 5]
    assert summaries[-1].resolution_mm == summaries[0].resolution_mm


@pytest.mark.parametrize("step_s", [FOLDER, LIVE])
def test_the_scale_follows_a_new_resolution(step_s):
    camera = Camera(step_s)
    first = camera.see(pile())
    sharper = camera.see(zoomed(pile(), 1.5))
    assert sharper.repeat
    assert sharper.resolution_mm == pytest.approx(first.resolution_mm / 1.5, rel=0.01)
    assert sharper.size_mm.p80 == pytest.approx(first.size_mm.p80, rel=0.2)


def test_a_picture_of_another_shape_gets_no_size_from_a_fixed_camera():
    camera = Camera(LIVE)
    camera.see(pile())
    cropped = camera.see(pile()[:, :400])
    assert (cropped.state, cropped.size_mm) == ("scale_uncertain", None)
    assert camera.see(pile()).repeat


def test_a_steady_folder_gets_no_size_when_resolution_and_pile_change_together():
    camera = Camera()
    for _ in range(3):
        camera.see(pile())
    assert camera.see(zoomed(pile(2), 1.5)).state == "scale_uncertain"
