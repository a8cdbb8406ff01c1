import json

import pytest
from pydantic import ValidationError

from edge.messages.summary import State, Summary
from edge.sizing.view import View

SIZES = {"p10": 1, "p20": 2, "p50": 3, "p80": 4, "p90": 5, "top": 6}


def test_times_are_sent_in_utc_and_a_missing_size_as_null():
    sent = json.loads(
        Summary(state=State.DARK, captured_at="2027-01-02T05:04:05.12+02:00").to_json()
    )
    assert (sent["schema"], sent["captured_at"]) == (1, "2027-01-02T03:04:05.120Z")
    assert sent["size_mm"] is None


@pytest.mark.parametrize(
    "fields",
    [
        {"state": "dark", "size_mm": SIZES},
        {"state": "measured", "size_mm": SIZES | {"p10": 0}},
        {"state": "measured", "cu": float("nan")},
        {"state": "measured", "schema": 2},
    ],
)
def test_a_misleading_summary_cannot_be_made(fields):
    with pytest.raises(ValidationError):
        Summary(**fields)


def test_a_view_converts_text_and_orders_its_sieves():
    view = View(scale={"mm_per_px": "2.5"}, sieves_mm=["100", "1e1", "100"])
    assert (view.scale.mm_per_px, view.sieves_mm) == (2.5, [10, 100])


@pytest.mark.parametrize(
    "settings",
    [
        {"scale": {}},
        {"scale": {"mm_per_px": "0"}},
        {"scale": {"mm_per_px": "nan"}},
        {"scale": {"mm_per_px": 1, "marks": [{"at": [1, 1], "px": 5, "mm": 5}]}},
        {"region": [[0, 0], [9, 9]]},
        {"regoin": [[0, 0], [9, 9], [0, 9]]},
    ],
)
def test_a_view_refuses_what_makes_no_sense(settings):
    with pytest.raises(ValidationError):
        View(**settings)
