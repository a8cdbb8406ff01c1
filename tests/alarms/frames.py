"""Summaries made to order, and a config from a few lines of YAML."""

from datetime import UTC, datetime
from pathlib import Path

from edge.config.loading import parse_config
from edge.messages.summary import Passing, Sizes, Summary

NOON = datetime(2027, 3, 1, 12, tzinfo=UTC)


def config(top="", camera="", folder=Path("/srv")):
    text = (
        f"site: north\nnode: edge-01\nstate_dir: state\n{top}\n"
        f"cameras:\n  dp:\n    source: sim://dp\n    {camera}\n"
    )
    return parse_config(text.encode(), name="node.yaml", folder=folder)


def face(fines=0.2, p50=200, top=700, **changes):
    ratios = {"p10": 0.15, "p20": 0.3, "p50": 1, "p80": 2, "p90": 2.5}
    sizes = Sizes(**{name: ratio * p50 for name, ratio in ratios.items()}, top=max(top, 3 * p50))
    fields = {
        "state": "measured",
        "size_mm": sizes,
        "passing": [Passing(sieve_mm=p50, share=0.5)],
        "fines_share": fines,
        "resolution_mm": 50,
        "model": "one",
    }
    return Summary(camera="dp", **{"captured_at": NOON, "seq": 1} | fields | changes)


def unusable(state="dark", **changes):
    fields = {"captured_at": NOON, "seq": 1, "reason": "the picture is black"}
    return Summary(camera="dp", state=state, **fields | changes)
