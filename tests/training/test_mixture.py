import numpy as np

from edge.simulation import Scene, render
from edge.training.augment import random_crop
from edge.training.collage import Collages
from edge.training.picture import IGNORE, Picture
from edge.training.targets import cell_targets
from edge.vision.context import EDGE, ROCK, TO_CENTRE_X


def square_rock():
    labels = np.zeros((200, 200), np.int32)
    labels[60:140, 60:140] = 1
    return Picture("square", np.dstack([labels * 255] * 3).astype(np.uint8), labels)


def test_a_crop_moves_labels_with_the_picture():
    rng = np.random.default_rng(0)
    for zoom in (0.6, 1, 1.7):
        crop = random_crop(rng, square_rock(), 160, zoom)
        known = crop.labels != IGNORE
        assert ((crop.image[..., 0] > 127) == (crop.labels == 1))[known].mean() > 0.99


def test_targets_mark_the_outline_and_point_to_the_centre():
    targets = cell_targets(square_rock().labels)[:, 50]
    assert np.flatnonzero(targets[EDGE]).tolist() == [29, 30, 69, 70]
    assert targets[ROCK].sum() == 40
    assert targets[TO_CENTRE_X, 31] > 0.5 > -0.5 > targets[TO_CENTRE_X, 68]


def test_collages_follow_their_seed():
    pile = render(Scene(seed=1, width_px=480, height_px=320, range_mm=1500))
    collages = Collages([Picture("pile", pile.image, pile.labels)])
    first, again, other = (collages.make(np.random.default_rng(seed)) for seed in (1, 1, 2))
    assert np.array_equal(first.image, again.image) and first.labels.any()
    assert not np.array_equal(first.labels, other.labels)
