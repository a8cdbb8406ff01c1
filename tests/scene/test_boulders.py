import cv2
import numpy as np

from edge.vision.scene.boulders import with_boulders
from tests.support.views import grainy

SHAPE = 1000, 1300
EVERYWHERE = np.ones(SHAPE, np.bool_)


def disc(shape):
    height, width = shape[:2]
    labels = np.zeros((height, width), np.int32)
    return cv2.circle(labels, (width // 2, height // 2), height // 3, 1, -1)


def picture(contrast):
    return grainy(90 + contrast * disc(SHAPE), np.random.default_rng(0), 8)


def stone_on_top():
    labels = np.zeros(SHAPE, np.int32)
    labels[480:520, 630:670] = 7
    return labels


def test_a_boulder_seen_only_from_afar_is_added_under_the_stones_on_it():
    labels = with_boulders(picture(70), stone_on_top(), EVERYWHERE, lambda image: disc(image.shape))
    assert np.array_equal(labels == 7, stone_on_top() == 7)
    assert ((labels > 0) != (disc(SHAPE) > 0)).mean() < 0.005


def test_an_outline_without_a_rim_is_a_bed_of_fines():
    labels = with_boulders(picture(0), stone_on_top(), EVERYWHERE, lambda image: disc(image.shape))
    assert np.array_equal(labels, stone_on_top())


def test_there_is_no_second_look_if_the_region_is_outlined():
    looks = []
    with_boulders(picture(70), disc(SHAPE), disc(SHAPE) > 0, looks.append)
    assert not looks
