from dataclasses import replace

import cv2
import numpy as np
import pytest

from edge.model_file import load_model
from edge.simulation import Boulder, Scene, render
from edge.training.augment import underground
from edge.training.picture import Picture
from edge.training.scoring import agreement, figures
from edge.training.svm import Rbf, RbfSvm, export
from edge.vision import context
from edge.vision.outline import outline
from edge.vision.planes import normalised_planes


@pytest.fixture(scope="module")
def pile():
    rendering = render(Scene(seed=3, width_px=800, height_px=480, range_mm=3000))
    return Picture("pile", rendering.image, rendering.labels)


def area_f1(picture, model=None):
    found = outline(picture.image, model or load_model())
    return figures([agreement(found, picture.labels)])["area_f1"]


def test_a_simulated_pile_is_outlined(pile):
    assert area_f1(pile) > 0.85


def test_it_is_still_outlined_when_grey_dim_dusty_and_noisy(pile):
    assert area_f1(underground(lambda: pile, 0)) > 0.75


def test_the_outlines_come_from_the_svm(pile):
    model = load_model()
    count = len(model.bank.features)
    never = Rbf(np.zeros(count), np.zeros((count, 1)), np.zeros((1, 1)), np.zeros(1), -1.0)
    assert area_f1(pile, replace(model, svm=export(RbfSvm.from_rbf(never), count))) < 0.05


def test_a_boulder_over_half_the_frame_is_one_rock_beside_small_ones():
    scene = Scene(seed=2, p50_mm=80, width_px=1600, height_px=1000, boulder=Boulder(size_mm=1700))
    truth = render(scene)
    boulder = truth.labels == truth.labels[500, 800]
    labels = outline(truth.image, load_model())
    found = labels == labels[500, 800]
    assert boulder.mean() > 0.3
    assert labels[500, 800] > 0 and (found & boulder).sum() / (found | boulder).sum() > 0.85
    small = np.bincount(truth.labels.ravel()) < 500
    found_and_true = agreement(labels, truth.labels * small[truth.labels]).by_count
    assert found_and_true[2] > 0.4 * found_and_true[3] > 10


def test_fines_are_not_a_boulder():
    image = render(Scene(seed=1, p50_mm=40, fines_share=0.9, width_px=800, height_px=480)).image
    areas = np.bincount(outline(image, load_model()).ravel(), minlength=2)
    assert areas[1:].max() < 0.01 * areas.sum()


@pytest.mark.parametrize("shape", [(1, 1), (3, 700), (333, 5), (321, 643)])
def test_a_blank_picture_of_any_shape_has_no_fragments(shape):
    labels = outline(np.full((*shape, 3), 120, np.uint8), load_model())
    assert labels.shape == shape and not labels.any()


def test_tiles_leave_no_seams(pile, monkeypatch):
    whole = outline(pile.image, load_model())
    monkeypatch.setattr(context, "_TILE_CELLS", (128, 128))
    tiled = outline(pile.image, load_model())
    assert figures([agreement(tiled, whole)])["area_f1"] > 0.97


def test_planes_ignore_exposure(pile):
    bright = cv2.add(pile.image // 2, (60, 60, 60))
    difference = normalised_planes(bright) - normalised_planes(
        cv2.convertScaleAbs(bright, alpha=0.6)
    )
    assert np.abs(difference).mean() < 0.05
