"""p-grams, pattern spectra and colour classes, each against something that is known."""

import cv2
import numpy as np
import pytest
from pytest import approx
from scipy import ndimage

from edge import analyze
from edge.scene_file import load_scene_model
from edge.simulation import Look, Scene, render
from edge.training.scene.frames import simulated_fines, simulated_pile
from edge.training.scene.spectra import labelled_patches
from edge.vision.scene.colours import colour_classes, six_numbers
from edge.vision.scene.pgrams import SHAPE_OF_PATTERN, pgrams
from edge.vision.scene.spectra import SHAPE_BINS, SIZE_BINS, pattern_spectra
from edge.vision.scene.texture import solid_ground
from tests.support.views import pile


def test_each_3_by_3_pattern_has_a_number_of_its_own_and_a_shape_that_ignores_turns():
    grids = [np.array(list(f"{n:09b}")).reshape(3, 3) == "1" for n in range(512)]
    codes, turned = ([pgrams(np.rot90(g, k).copy())[1, 1] for g in grids] for k in (0, 1))
    assert sorted(codes) == list(range(512))
    assert np.array_equal(SHAPE_OF_PATTERN[codes], SHAPE_OF_PATTERN[turned])


def spectrum_by_thresholds(grey):
    """The definition: each component of each threshold adds its area to its bin."""
    spectrum = np.zeros((SIZE_BINS, SHAPE_BINS))
    for level in range(grey.min() + 1, int(grey.max()) + 1):
        parts, count = ndimage.label(grey >= level)
        for points in (np.argwhere(parts == k + 1) for k in range(count)):
            elongation = (points.var(axis=0).sum() + 1 / 6) / len(points)
            shape = np.clip(int(2 * np.log2(2 * np.pi * elongation)), 0, SHAPE_BINS - 1)
            spectrum[int(np.log2(len(points))), shape] += len(points)
    return spectrum / grey.size


def test_the_spectra_are_those_of_the_definition():
    grey = np.random.default_rng(0).integers(100, 112, (17, 23), np.uint8)
    bright, dark = pattern_spectra(grey)
    assert bright == approx(spectrum_by_thresholds(grey), abs=1e-5)
    assert dark == approx(spectrum_by_thresholds(255 - grey), abs=1e-5)


@pytest.mark.parametrize("methods", ["best", "rules"])
def test_texture_tells_a_fine_pile_from_a_coarse_one(methods):
    piles = pile(p50_mm=40), pile(p50_mm=500, top_ratio=2)
    classes = [analyze(image, methods=methods).summary.texture_class for image in piles]
    assert classes == ["fine", "coarse"]


def test_the_trees_tell_patches_of_rock_from_patches_of_fines():
    rng, pictures = np.random.default_rng(0), (simulated_pile(0), simulated_fines(0))
    pairs = [pair for picture in pictures for pair in labelled_patches(rng, picture, 30)]
    patches, is_solid = zip(*pairs, strict=True)
    assert 0.3 < np.mean(is_solid) < 0.7
    assert np.mean((load_scene_model().texture.solid_chances(patches) > 0.5) == is_solid) > 0.8


def test_ground_is_solid_only_where_many_patches_agree():
    image, nothing = np.zeros((192, 256, 3), np.uint8), np.zeros((192, 256), np.int32)
    image[:, :96] = image[64:96, 192:224] = 255

    def white(patches):
        return np.array([patch.mean() / 255 for patch in patches])

    solid = solid_ground(image, nothing, nothing == 0, white)
    assert solid[:, :2].all()
    assert not solid[:, 3:].any()


def test_six_numbers_are_the_medians_and_spreads_of_red_green_and_blue():
    image = np.random.default_rng(0).integers(0, (40, 120, 250), (60, 100, 3), np.uint8)
    labels = np.zeros((60, 100), np.int32)
    labels[5:50, 10:55] = 3
    own, absent = six_numbers(image, labels, np.array([3, 4]))
    low, median, high = np.percentile(image[labels == 3][:, ::-1], [25, 50, 75], axis=0)
    assert own == approx([*median, *(high - low)], abs=1)
    assert np.isnan(absent).all()


def stones(*kinds):
    """Twenty of each (red, green, blue), in varying light."""
    light = np.random.default_rng(0).uniform(0.85, 1.15, (20 * len(kinds), 1))
    medians = np.repeat(kinds, 20, axis=0) * light
    return np.hstack([medians, medians / 10]), np.ones(len(medians))


def test_classes_keep_their_numbers_when_the_darker_becomes_lighter_or_leaves():
    first = colour_classes(*stones((130, 90, 70), (110, 115, 120)))
    assert first.classes.tolist() == [0] * 20 + [1] * 20
    swapped = colour_classes(*stones((100, 105, 110), (170, 118, 92)), first.palette)
    assert swapped.classes.tolist() == [1] * 20 + [0] * 20
    alone = colour_classes(*stones((110, 115, 120)), swapped.palette)
    assert set(alone.classes.tolist()) == {1}


def test_the_share_of_waste_is_reported_and_its_rocks_are_cut_out():
    look = Look(waste_share=0.3)
    face = render(Scene(seed=2, width_px=640, height_px=400, range_mm=3000, look=look))
    result = analyze(face.image, mm_per_px=face.mm_per_px)
    areas_px = [rock.visible_px for rock in face.rocks]
    true_share = np.average([rock.colour_class for rock in face.rocks], weights=areas_px)
    waste, ore = result.summary.colour_classes
    assert (waste.share, waste.share + ore.share) == (approx(true_share, abs=0.1), approx(1))

    cutout = next(cut for cut in result.cutouts() if cut.colour_class == waste.id)
    saved = cv2.imdecode(np.frombuffer(cutout.png(), np.uint8), cv2.IMREAD_UNCHANGED)
    assert np.array_equal(saved[saved[..., 3] > 0, :3], face.image[result.labels == cutout.label])
