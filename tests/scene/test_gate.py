"""Which frames get a size."""

import cv2
import numpy as np
import pytest
from pytest import approx

from edge import View, analyze
from edge.errors import ConfigError
from edge.simulation import Boulder
from tests.support.views import dusty, grainy, pile, to_bytes, zoomed


def rng():
    return np.random.default_rng(0)


def text():
    page = np.full(pile().shape, 215, np.uint8)
    for y in range(20, len(page), 24):
        cv2.putText(page, "No signal from camera 14. " * 3, (y % 30, y), 0, 0.6, (20, 20, 20), 2)
    return page


def wall():
    stains = cv2.GaussianBlur(rng().standard_normal(pile().shape[:2]), (0, 0), 1.2)
    return grainy(110 + 60 * stains, rng(), 6)


def with_machine(width_px):
    image = pile().copy()
    cv2.rectangle(image, (0, 0), (width_px, 320), (20, 190, 235), -1)
    cv2.rectangle(image, (width_px // 5, 40), (width_px * 2 // 3, 130), (60, 50, 40), -1)
    cv2.circle(image, (width_px // 2, 270), width_px // 4, (25, 25, 25), -1)
    return grainy(image, rng())


UNUSABLE = {
    "black": (lambda: np.zeros_like(pile()), "dark"),
    "a failed lamp": (lambda: grainy(pile() // 30, rng()), "dark"),
    "white": (lambda: np.full_like(pile(), 255), "glare"),
    "headlights": (lambda: to_bytes(pile() * 4.0), "glare"),
    "out of focus": (lambda: grainy(cv2.GaussianBlur(pile(), (0, 0), 4), rng()), "blurred"),
    "shaken": (lambda: grainy(cv2.blur(pile(), (25, 1)), rng()), "blurred"),
    "thick dust": (lambda: grainy(pile() * 0.08 + 150, rng()), "dust"),
    "a machine": (lambda: with_machine(380), "obstructed"),
    "text": (text, "obstructed"),
    "a wall": (wall, "no_rock"),
    "noise": (lambda: rng().integers(0, 256, pile().shape, np.uint8), "no_rock"),
    "a sliver": (lambda: pile()[:8], "no_rock"),
}
USABLE = {
    "clear": pile,
    "grey": lambda: cv2.cvtColor(pile(), cv2.COLOR_BGR2GRAY),
    "dim and noisy": lambda: grainy(pile() * 0.25, rng(), 3),
    "thin dust": lambda: dusty(pile(), rng()),
    "small": lambda: zoomed(pile(), 0.5),
}


@pytest.mark.parametrize("name", UNUSABLE)
def test_an_unusable_frame_gets_a_state_and_a_reason_and_no_numbers(name):
    make, state = UNUSABLE[name]
    result = analyze(make(), mm_per_px=4)
    assert (result.summary.state, bool(result.summary.reason)) == (state, True)
    assert (result.summary.size_mm, result.summary.fines_share) == (None, None)
    assert not result.labels.any()


@pytest.mark.parametrize("name", USABLE)
def test_a_poor_picture_of_rock_is_measured(name):
    assert analyze(USABLE[name](), mm_per_px=4).summary.size_mm


@pytest.mark.parametrize("methods", ["published", "rules"])
def test_the_other_methods_tell_rock_from_text_too(methods):
    assert analyze(pile(), methods=methods).summary.state == "measured"
    assert analyze(text(), methods=methods).summary.state == "no_rock"


def test_an_unknown_method_is_named():
    with pytest.raises(ConfigError, match="best, published, rules, not 'som'"):
        analyze(pile(), methods="som")


def test_a_machine_at_the_side_is_neither_rock_nor_fines():
    result, beside = analyze(with_machine(128)), analyze(pile()[:, 128:])
    assert not result.labels[:, :96].any()
    assert result.summary.fines_share == approx(beside.summary.fines_share, abs=0.06)


def test_only_the_region_is_judged():
    view = View(region=[(300, 0), (512, 0), (512, 320), (300, 320)])
    assert analyze(with_machine(290)).summary.state == "obstructed"
    assert analyze(with_machine(290), view=view).summary.state == "measured"


def test_a_pile_of_only_fines_keeps_its_fines_share():
    assert analyze(pile(p50_mm=20, fines_share=0.95), mm_per_px=4).summary.fines_share > 0.9


def test_a_boulder_that_fills_half_the_frame_is_measured():
    summary = analyze(pile(boulder=Boulder(size_mm=1100)), mm_per_px=4.5).summary
    assert summary.size_mm.top > 1000
    assert summary.fines_share < 0.25
