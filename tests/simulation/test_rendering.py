import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.simulation import Boulder, Look, Scene, random_look, random_scene, render


def small(**settings):
    return render(Scene(**{"width_px": 240, "height_px": 135} | settings))


def test_a_seed_fixes_the_pile_and_another_changes_it():
    first, again, other = small(seed=1), small(seed=1), small(seed=2)
    assert np.array_equal(first.image, again.image)
    assert first.rocks == again.rocks
    assert (first.labels != other.labels).mean() > 0.8


def test_light_and_colour_leave_the_labels_alone():
    plain, wet = small(), small(look=Look(light="daylight", wetness=1, waste_share=0.5))
    assert np.array_equal(plain.labels, wet.labels)
    assert cv2.absdiff(plain.image, wet.image).mean() > 10


def test_every_resolution_shows_the_same_pile():
    def sizes_mm(rendering):
        return np.array([0] + [rock.sieve_mm for rock in rendering.rocks])[rendering.labels]

    low, high = small(), small(width_px=720, height_px=405)
    assert np.isclose(sizes_mm(low), sizes_mm(high)[1::3, 1::3]).mean() > 0.97


@settings(derandomize=True, deadline=None, max_examples=5, database=None)
@given(seed=st.integers(0, 2**32), width=st.integers(32, 160), height=st.integers(32, 160))
def test_the_rocks_listed_are_the_rocks_labelled(seed, width, height):
    rendering = render(random_scene(seed, width, height))
    assert rendering.image.shape == (height, width, 3)
    assert rendering.image.std() > 5
    areas = np.bincount(rendering.labels.ravel())[1:].tolist()
    assert [(rock.label, rock.visible_px) for rock in rendering.rocks] == [*enumerate(areas, 1)]


def test_the_surface_samples_the_material_by_mass():
    sieves_mm, passing = [30, 60, 100, 160], []
    for seed in range(5):
        rendering = small(seed=seed, p50_mm=100, range_mm=3000, tilt_deg=0, fines_share=0.15)
        sizes_mm = np.array([0] + [rock.sieve_mm for rock in rendering.rocks])[rendering.labels]
        passing.append([(sizes_mm < sieve).mean() for sieve in sieves_mm])
    true = [rendering.truth.passing(sieve) for sieve in sieves_mm]
    assert np.mean(passing, axis=0) == pytest.approx(true, abs=0.07)


def test_doubled_fines_show():
    def shown(share):
        return np.mean([(small(seed=s, fines_share=share).labels == 0).mean() for s in range(3)])

    assert shown(0.3) > 1.5 * shown(0.15)


def test_a_distant_fine_pile_is_all_fines():
    rendering = small(p50_mm=20, top_ratio=1.5, range_mm=50_000)
    assert rendering.rocks == []
    assert not rendering.labels.any()


@pytest.mark.parametrize("seed", range(3))
def test_a_placed_boulder_shows_at_its_size(seed):
    rendering = small(seed=seed, tilt_deg=0, range_mm=8000, boulder=Boulder(size_mm=900))
    boulder = rendering.rocks[0]
    assert boulder.sieve_mm == 900
    assert 500 < boulder.mass_kg < 4000
    assert rendering.labels[67, 120] == 1
    _, sides_px, _ = cv2.minAreaRect(cv2.findNonZero(np.uint8(rendering.labels == 1)))
    # A flat rock passes on the hole's diagonal, and this one stands 6% nearer than the slope.
    assert 900 < min(sides_px) * rendering.mm_per_px < 900 * 2**0.5 * 1.06


def test_colour_classes_match_the_picture():
    rendering = small(look=Look(waste_share=0.3, rock_rgb=(0.8, 0.8, 0.8), dust=0))
    classes = np.array([-1] + [rock.colour_class for rock in rendering.rocks])
    assert classes[1:].mean() == pytest.approx(0.3, abs=0.05)
    shown = classes[rendering.labels]
    assert rendering.image[shown == 1].mean() < 0.7 * rendering.image[shown == 0].mean()


def test_balls_appear_as_their_marks_say_and_are_not_rock():
    rendering = small(width_px=480, height_px=270, ball_mm=250, tilt_deg=40, fov_deg=40)
    blue, _, red = cv2.split(rendering.image.astype(float))
    _, parts, boxes, _ = cv2.connectedComponentsWithStats(np.uint8(red > 4 * blue))
    assert len(rendering.balls) == 3
    for ball, plane in zip(rendering.balls, rendering.marks, strict=True):
        x, y = ball["at"]
        assert rendering.labels[y, x] == 0
        assert boxes[parts[y, x], cv2.CC_STAT_WIDTH] == pytest.approx(ball["px"], abs=2.5)
        assert 1 < (ball["px"] / ball["mm"]) / (plane["px"] / plane["mm"]) < 1.25


def test_marks_give_the_centre_its_scale_and_shrink_up_the_slope():
    rendering = small(tilt_deg=45)
    places = [[*mark["at"], 1] for mark in rendering.marks]
    plane = np.linalg.solve(places, [mark["px"] / mark["mm"] for mark in rendering.marks])
    assert 1 / (plane @ [120, 67.5, 1]) == pytest.approx(rendering.mm_per_px, rel=1e-3)
    assert plane[1] > 0


def test_random_scenes_are_valid_and_cover_the_range():
    scenes = [random_scene(seed) for seed in range(200)]
    sizes_mm = [scene.p50_mm for scene in scenes]
    assert 60 <= min(sizes_mm) < 70
    assert 520 < max(sizes_mm) <= 600
    assert {scene.look.light for scene in scenes} == {"lamp", "daylight"}
    assert scenes[7].look == random_look(7)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"p50_mm": 600, "range_mm": 1000}, "range_mm must be 3600"),
        ({"tilt_deg": 45, "fov_deg": 90, "height_px": 960}, "grazes the slope"),
        ({"p50": 200}, "p50"),
        ({"p50_mm": float("nan")}, "finite"),
    ],
)
def test_an_impossible_scene_is_refused(settings, cause):
    with pytest.raises(ValueError, match=cause):
        Scene(**settings)
