import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.vision.haar import Bank, Box, Sampler, random_feature, square, two_rectangles
from edge.vision.tiles import tiles


def naive(bank, channels, y, x):
    def box_sum(box):
        rows = np.clip(np.arange(y + box.top, y + box.bottom + 1), 0, channels.shape[1] - 1)
        cols = np.clip(np.arange(x + box.left, x + box.right + 1), 0, channels.shape[2] - 1)
        return channels[box.channel][np.ix_(rows, cols)].sum()

    return [sum(box.weight * box_sum(box) for box in feature) for feature in bank.features]


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(0, 999), st.integers(1, 14), st.integers(1, 14), st.sampled_from([1, 5, 15]))
def test_kernel_equals_a_naive_sum_in_every_tile(seed, rows, cols, patch):
    rng = np.random.default_rng(seed)
    channels = rng.integers(0, 256, (2, rows, cols), np.uint8)
    wanted = rng.random((rows, cols)) < 0.5
    randoms = [random_feature(rng, k % 2, patch, (1, 4)) for k in range(3)]
    bank = Bank((*randoms, square(1, 2), *two_rectangles(0, 3)))
    for tile in tiles(wanted.shape, (5, 8)):
        places = np.argwhere(wanted[tile]) + np.array([tile[0].start, tile[1].start])
        expected = np.reshape([naive(bank, channels, y, x) for y, x in places], (-1, 6))
        np.testing.assert_allclose(Sampler(bank)(channels, wanted, tile), expected, atol=0.02)


def test_two_rectangles_answer_only_to_a_step_across_them():
    bright_left = np.zeros((1, 9, 9), np.uint8)
    bright_left[:, :, :4] = 10
    centre = (slice(4, 5), slice(4, 5))
    found = Sampler(Bank(two_rectangles(0, 2)))(bright_left, np.ones((9, 9), bool), centre)
    assert found.tolist() == [[100, 0]]


def test_random_boxes_stay_in_the_patch_with_unit_norm():
    rng = np.random.default_rng(0)
    for _ in range(50):
        feature = random_feature(rng, 0, 15, (2, 4))
        assert 2 <= len(feature) <= 4
        assert max(abs(side) for box in feature for side in box[1:5]) <= 7
        assert sum(box.weight**2 for box in feature) == pytest.approx(1)


@pytest.mark.parametrize("box", [(0, 1, 0, 0, 0), (-1, 0, 0, 0, 0), (0, 0, 0, 0, 999)])
def test_a_box_that_would_read_out_of_bounds_is_refused(box):
    with pytest.raises(ValueError, match="empty or too far"):
        Bank(((Box(*box, 1.0),),))
