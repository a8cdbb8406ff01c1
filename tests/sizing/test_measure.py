import json

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from edge.messages.summary import State, Summary
from edge.sizing.measure import measure, region_mask
from edge.sizing.objects import MARKER_DICTIONARY
from edge.sizing.view import View

SCALED = View(scale={"mm_per_px": 2})
GREY = (140, 140, 140)


def discs(rocks, shape=(400, 600), ground=0):
    """Grey discs (x, y, diameter) on a ground that is black, so shadow, unless given."""
    labels = np.zeros(shape, np.int32)
    rows, cols = np.ogrid[: shape[0], : shape[1]]
    for label, (x, y, diameter) in enumerate(rocks, 1):
        labels[np.hypot(cols - x, rows - y) <= diameter / 2] = label
    image = np.full((*shape, 3), ground, np.uint8)
    image[labels > 0] = GREY
    return image, labels


def pile(seed=0, ground=0):
    rng = np.random.default_rng(seed)
    diameters = np.sort(rng.lognormal(3.4, 0.5, 500))
    return discs(
        zip(*rng.uniform(0, (600, 400), (500, 2)).T, diameters, strict=True), ground=ground
    )


GRID = [(x, y, 40) for x in range(50, 600, 100) for y in range(50, 400, 100)]


def test_equal_discs_measure_their_diameter():
    summary = measure(*discs(GRID), SCALED).summary
    assert (summary.state, summary.fragments, summary.calibrated) == (State.MEASURED, 24, False)
    assert list(summary.size_mm.model_dump().values()) == pytest.approx([80] * 6, rel=0.01)
    assert {p.sieve_mm: p.share for p in summary.passing}[125] == 1


def test_fragments_weigh_by_area_not_by_count():
    rocks = [(150, 200, 200)] + [(x, 200, 20) for x in range(300, 580, 25)]
    assert measure(*discs(rocks), SCALED).summary.size_mm.p80 == pytest.approx(400, rel=0.01)


def test_without_a_scale_there_are_pixels_and_no_millimetres():
    result = measure(*discs(GRID), View(correction={"factor": 2}))
    sent = json.loads(result.summary.to_json())
    assert sent["size_px"]["p50"] == pytest.approx(40, rel=0.01)
    assert [value for key, value in sent.items() if key.endswith("_mm")] == [None]
    assert (sent["passing"], sent["calibrated"], result.fragments.size_mm) == ([], False, None)


@pytest.mark.parametrize("rocks", [[], [(100, 100, 6)], [(100, 100, 20)]])
def test_a_frame_with_next_to_no_fragments_gets_no_size(rocks):
    summary = measure(*discs(rocks, ground=140), SCALED).summary
    assert (summary.state, summary.size_mm, summary.fines_share) == (State.NO_ROCK, None, None)


def test_lit_ground_is_fines_and_dark_ground_is_shadow():
    lit, dark = (measure(*discs(GRID, ground=g), SCALED).summary for g in (120, 10))
    ground_share = 1 - 24 * np.pi * 20**2 / (400 * 600)
    assert (lit.fines_share, lit.shadow_share) == pytest.approx((ground_share, 0), abs=0.01)
    assert (dark.fines_share, dark.shadow_share) == pytest.approx((0, ground_share), abs=0.01)


def test_fines_in_the_dim_part_of_a_lamp_beam_are_still_fines():
    image, labels = discs(GRID, ground=120)
    dimmed = (image * np.linspace(1, 0.25, 600)[:, None]).astype(np.uint8)
    assert measure(dimmed, labels, SCALED).summary.shadow_share == 0


def test_values_below_the_resolution_limit_are_marked():
    summary = measure(*discs(GRID, ground=120), SCALED).summary
    assert summary.resolution_mm == 24
    assert summary.extrapolated == ["p10", "p20", "p50", "p80", "cu"]
    assert [p.sieve_mm for p in summary.passing if p.extrapolated] == [16]


def test_a_cut_boulder_still_sets_the_top_size():
    result = measure(*discs([*GRID[:8], (599, 200, 300)]), SCALED)
    assert result.summary.top_cut
    assert 1.4 * 2 * result.fragments.size_px[-1] < result.summary.size_mm.top < 600
    assert result.fragments.cut.tolist() == [False] * 8 + [True]


def test_a_rock_that_grazes_the_frame_keeps_its_size():
    sizes = [measure(*discs([(x, 200, 200)]), SCALED).summary.size_mm.top for x in (120, 99)]
    assert sizes[1] == pytest.approx(sizes[0], rel=0.02)


@pytest.mark.parametrize(
    "limits",
    [
        {"region": [(0, 0), (299, 0), (299, 399), (0, 399)]},
        {"exclude": [[(300, 0), (600, 0), (600, 400), (300, 400)]]},
    ],
)
def test_a_region_or_an_exclusion_cuts_like_the_frame(limits):
    image, labels = pile()
    limited = measure(image, labels, View(scale=SCALED.scale, **limits))
    cropped = measure(image[:, :300], labels[:, :300], SCALED)
    assert not limited.labels[:, 300:].any()
    assert limited.fragments.size_mm == pytest.approx(cropped.fragments.size_mm)
    assert limited.fragments.cut.tolist() == cropped.fragments.cut.tolist()


def test_cropping_mirroring_and_enlarging_leave_p80_alone():
    image, labels = pile(ground=100)
    p80 = measure(image, labels, SCALED).summary.size_mm.p80
    larger = (a.repeat(3, axis=0).repeat(3, axis=1) for a in (image, labels))
    for result in (
        measure(image[2:], labels[2:], SCALED),
        measure(image[:, ::-1], labels[:, ::-1], SCALED),
        measure(*larger, View(scale=SCALED.scale, frame_px=(600, 400))),
    ):
        assert result.summary.size_mm.p80 == pytest.approx(p80, rel=0.02)


def test_marks_undo_perspective():
    marks = [{"at": (300, 50), "px": 20, "mm": 100}, {"at": (400, 350), "px": 50, "mm": 100}]
    rocks = [(x, y, 15 + y / 10) for x, y, _ in GRID]
    sizes = measure(*discs(rocks), View(scale={"marks": marks})).fragments.size_mm
    assert sizes == pytest.approx(100, rel=0.02)


def test_three_marks_give_a_plane():
    def width_px(x, y):
        return 20 + x / 30 + y / 20

    marks = [{"at": p, "px": width_px(*p), "mm": 100} for p in [(50, 50), (550, 90), (200, 350)]]
    rocks = [(x, y, width_px(x, y)) for x, y, _ in GRID]
    sizes = measure(*discs(rocks), View(scale={"marks": marks})).fragments.size_mm
    assert sizes == pytest.approx(100, rel=0.02)


def test_ground_near_the_horizon_is_not_measured():
    marks = [{"at": (300, 200), "px": 20, "mm": 100}, {"at": (300, 390), "px": 58, "mm": 100}]
    mask = region_mask(View(scale={"marks": marks}), (400, 600))
    assert not mask[:130].any()
    assert mask[150:].all()


def test_a_given_lens_distortion_is_undone():
    _, ideal = discs([(x + 100, y + 100, d) for x, y, d in GRID], shape=(600, 800))
    camera = np.array([[400.0, 0, 300], [0, 400, 200], [0, 0, 1]])
    pixels = np.dstack(np.meshgrid(np.arange(600.0), np.arange(400.0))).reshape(-1, 1, 2)
    source = cv2.undistortPoints(pixels, camera, np.array([-0.15, 0, 0, 0]), P=camera)
    x, y = np.rint(source.reshape(400, 600, 2) + 100).astype(int).transpose(2, 0, 1)
    labels = ideal[y, x]
    image = np.zeros((400, 600, 3), np.uint8)
    view = View(scale=SCALED.scale, lens={"focal_px": 400, "k1": -0.15})
    assert measure(image, labels, SCALED).fragments.size_mm.min() < 68
    assert measure(image, labels, view).fragments.size_mm == pytest.approx(80, rel=0.025)


def test_the_scale_and_region_follow_a_change_of_resolution():
    view = View(
        scale={"marks": [{"at": (1000, 700), "px": 80, "mm": 100}]},
        frame_px=(1200, 800),
        region=[(0, 0), (600, 0), (600, 800), (0, 800)],
    )
    summary = measure(*discs(GRID), view).summary
    assert (summary.size_mm.p50, summary.fragments) == pytest.approx((100, 12), rel=0.01)


def marked(*marks):
    return {"scale": {"marks": [{"at": (x, y), "px": px, "mm": 100} for x, y, px in marks]}}


@pytest.mark.parametrize(
    ("settings_", "cause"),
    [
        ({"frame_px": (1920, 1080)}, "another shape"),
        (marked((900, 100, 40)), "outside"),
        (marked((100, 100, 40), (102, 101, 90)), "do not fit"),
        ({"region": [(700, 0), (800, 0), (800, 100)]}, "no part in the picture"),
        ({"lens": {"focal_px": 200, "k1": -0.5}}, "fold"),
    ],
)
def test_an_uncertain_scale_gives_no_size(settings_, cause):
    result = measure(*discs(GRID), View(**{"scale": SCALED.scale} | settings_))
    assert (result.summary.state, result.summary.size_mm) == (State.SCALE_UNCERTAIN, None)
    assert cause in result.summary.reason
    assert len(result.fragments) == 0


@pytest.mark.parametrize("colour", [(0, 0, 255), (20, 130, 240), (200, 80, 20), (40, 210, 220)])
@pytest.mark.parametrize("outlined", [True, False])
def test_a_scale_ball_is_neither_rock_nor_fines(colour, outlined):
    image, labels = discs([*GRID[:8], (400, 200, 150)])
    image[labels == 9] = colour
    result = measure(image, labels * (outlined | (labels != 9)), SCALED)
    assert (result.summary.size_mm.top, result.summary.fines_share) == pytest.approx(
        (80, 0), abs=0.5
    )
    assert result.labels.max() == 8


def test_a_printed_marker_is_not_rock():
    image, labels = discs(GRID[:8])
    image[130:270, 330:470], labels[130:270, 330:470] = 255, 9
    dictionary = cv2.aruco.getPredefinedDictionary(MARKER_DICTIONARY)
    image[155:245, 355:445] = cv2.aruco.generateImageMarker(dictionary, 0, 90)[..., None]
    assert measure(image, labels, SCALED).summary.fragments == 8


def test_round_rocks_under_an_orange_lamp_are_still_rock():
    image, labels = discs(GRID, ground=60)
    orange = (image * (0.1, 0.9, 1.7)).astype(np.uint8)
    assert measure(orange, labels, SCALED).summary.fragments == 24


def test_a_correction_moves_sizes_and_is_declared():
    plain = measure(*pile(), SCALED).summary
    view = View(scale=SCALED.scale, correction={"factor": 1.5, "exponent": 1.2, "error": (0.1, 0)})
    corrected = measure(*pile(), view).summary
    assert (corrected.calibrated, corrected.systematic_error) == (True, (0.1, 0))
    assert corrected.size_mm.p80 == pytest.approx(300 * (plain.size_mm.p80 / 200) ** 1.2, rel=0.002)


def test_fewer_rocks_give_a_wider_interval():
    image, labels = pile()
    whole, part = (measure(image[:n, :n], labels[:n, :n], SCALED).summary for n in (600, 120))
    assert part.interval_mm.p50[1] / part.size_mm.p50 > whole.interval_mm.p50[1] / whole.size_mm.p50


def test_a_full_summary_is_compact_and_reads_back():
    summary = measure(*pile(ground=100), SCALED).summary
    assert summary.rosin_rammler.rms < 0.03
    assert summary.swebrec.rms < 0.03
    assert len(summary.to_json()) < 1000
    assert Summary.model_validate_json(summary.to_json()) == summary


@settings(max_examples=80, derandomize=True, deadline=None)
@given(
    arrays(np.int32, st.tuples(st.integers(1, 7), st.integers(1, 7)), elements=st.integers(0, 9)),
    st.sampled_from([1, 5, 20]),
    st.floats(0.001, 1000),
    st.sampled_from([0, 120]),
)
def test_any_labels_give_naive_moments_and_an_ordered_curve(blocks, side, mm_per_px, grey):
    labels = blocks.repeat(side, axis=0).repeat(side, axis=1)
    before = labels.copy()
    image = np.full((*labels.shape, 3), grey, np.uint8)
    result = measure(image, labels, View(scale={"mm_per_px": mm_per_px}))
    assert (labels == before).all()
    table = result.fragments
    assert table.label.tolist() == np.unique(labels[labels > 0]).tolist()
    for row, label in enumerate(table.label):
        points = np.argwhere(labels == label)[:, ::-1]
        least = np.linalg.eigvalsh(np.cov(points.T, bias=True))[0]
        assert table.centre_px[row] == pytest.approx(points.mean(axis=0))
        assert table.size_px[row] == pytest.approx(4 * np.sqrt(least + 1 / 12))
    summary = Summary.model_validate_json(result.summary.to_json())
    if summary.state == State.MEASURED:
        sizes, shares = (
            list(summary.size_mm.model_dump().values()),
            [p.share for p in summary.passing],
        )
        assert (sizes, shares) == (sorted(sizes), sorted(shares))
        assert summary.interval_mm.p80[0] < summary.size_mm.p80 < summary.interval_mm.p80[1]
