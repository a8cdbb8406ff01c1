from datetime import UTC, datetime

from edge.messages.summary import Summary

MEASURED = Summary(
    state="measured",
    seq=7,
    captured_at=datetime(2027, 1, 2, 3, 4, 5, 120_000, UTC),
    fragments=412,
    size_mm={"p10": 31, "p20": 58, "p50": 214.5, "p80": 430, "p90": 560, "top": 910},
    interval_mm={"p50": (190, 240), "p80": (380, 490)},
    fines_share=0.17,
    extrapolated=["p10", "cu"],
    top_cut=True,
    repeat=True,
)
DUSTY = Summary(state="dust", reason="haze hides the pile", seq=8)
UNREACHABLE = Summary(state="no_image", reason="the camera does not answer", seq=9)
