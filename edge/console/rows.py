"""The history's tables, and a summary as one narrow row of them.

Sizes are whole micrometres and shares whole ten-thousandths, which SQLite packs into two or three
bytes each. A camera's rows lie together in order of time, so a trend is one short scan.
"""

import struct
from datetime import UTC, datetime
from typing import Any

from edge.console.letters import Key
from edge.messages.summary import Sizes, Summary
from edge.sizing.passing import PERCENTILES

FORMAT = 1
UM_PER_MM = 1000
SHARE_STEPS = 10_000
HOUR_MS = 3_600_000

_SIZES = (*Sizes.model_fields, "p50_low", "p50_high", "p80_low", "p80_high", "resolution")
_SHARES = ("fines", "p50_error", "p80_error")
_PLAIN = ("repeat", "top_cut", "calibrated", "fragments", "config_version")
_TEXTS = ("reason", "file")
COLUMNS = ("point", "at_ms", "seq", "state", *_SIZES, *_SHARES, *_PLAIN, *_TEXTS, "passing")
_MAX_TEXT_LENGTH = 200
_SIEVE = struct.Struct("<fH")

AVERAGED = ("p50", "p50_low", "p50_high", "p80", "p80_low", "p80_high")
# A repeat of a face is no new sample. Without an interval, the value stands for both its ends.
HOUR_SUMS = {
    "frames": "1",
    "unsized": "{row}.p80 IS NULL",
    "faces": "{row}.p80 IS NOT NULL AND {row}.repeat IS NOT 1",
    "fines_faces": "{row}.fines IS NOT NULL AND {row}.repeat IS NOT 1",
    "fines": "iif({row}.repeat, 0, coalesce({row}.fines, 0))",
    **{n: f"iif({{row}}.repeat, 0, coalesce({{row}}.{n}, {{row}}.{n[:3]}, 0))" for n in AVERAGED},
}
HOUR_TOP = "iif({row}.repeat, 0, coalesce({row}.top, 0))"

SCHEMA = f"""
CREATE TABLE points (
    id INTEGER PRIMARY KEY, node TEXT, camera TEXT, latest TEXT, received_s REAL,
    UNIQUE (node, camera));
CREATE TABLE ledgers (node TEXT PRIMARY KEY, ledger TEXT) WITHOUT ROWID;
CREATE TABLE frames ({", ".join(COLUMNS)}, PRIMARY KEY (point, at_ms, seq)) WITHOUT ROWID;
CREATE TABLE hours (
    point, at_ms, top, {", ".join(HOUR_SUMS)}, PRIMARY KEY (point, at_ms)) WITHOUT ROWID;
CREATE TABLE alarms (
    id INTEGER PRIMARY KEY, point, at_ms, name, cleared_ms, message, evidence BLOB,
    UNIQUE (point, at_ms, name));
CREATE TRIGGER roll_up AFTER INSERT ON frames BEGIN
    INSERT INTO hours VALUES (
        new.point, new.at_ms / {HOUR_MS} * {HOUR_MS},
        {", ".join([HOUR_TOP, *HOUR_SUMS.values()]).format(row="new")})
    ON CONFLICT DO UPDATE SET top = max(top, excluded.top),
        {", ".join(f"{name} = {name} + excluded.{name}" for name in HOUR_SUMS)};
END;
"""


def milliseconds(time_s: float) -> int:
    return round(time_s * 1000)


def frame_row(point: int, time_s: float, summary: Summary) -> tuple[Any, ...]:
    """In the order of COLUMNS. `state` is null for `measured`."""
    intervals = summary.interval_mm
    sizes_mm = [
        *(getattr(summary.size_mm, name, None) for name in Sizes.model_fields),
        *((*intervals.p50, *intervals.p80) if intervals else [None] * 4),
        summary.resolution_mm,
    ]
    shares = [summary.fines_share, *(summary.systematic_error or (None, None))]
    texts = [getattr(summary, name) for name in _TEXTS]
    return (
        point,
        milliseconds(time_s),
        summary.seq or 0,
        None if summary.state == "measured" else summary.state.value,
        *(size and max(round(size * UM_PER_MM), 1) for size in sizes_mm),
        *(None if share is None else round(share * SHARE_STEPS) for share in shares),
        *(getattr(summary, name) for name in _PLAIN),
        *(text and text[:_MAX_TEXT_LENGTH] for text in texts),
        b"".join(_SIEVE.pack(p.sieve_mm, round(p.share * SHARE_STEPS)) for p in summary.passing),
    )


def sieves(passing: bytes) -> list[tuple[float, float]]:
    """Openings in millimetres, and the shares that pass."""
    return [
        (max(round(opening, 3), 1 / UM_PER_MM), steps / SHARE_STEPS)
        for opening, steps in _SIEVE.iter_unpack(passing)
    ]


def row_summary(key: Key, values: tuple[Any, ...]) -> Summary:
    """All of a summary that pooling and export need; fits and colour classes are not kept."""
    row = dict(zip(COLUMNS, values, strict=True))
    mm = {name: row[name] and row[name] / UM_PER_MM for name in _SIZES}
    fines, *errors = (None if row[name] is None else row[name] / SHARE_STEPS for name in _SHARES)
    fields = {name: row[name] for name in (*_PLAIN, *_TEXTS, "seq")}
    if mm["p80"]:
        limit_mm = mm["resolution"] or 0
        fields["size_mm"] = mm
        fields["extrapolated"] = [name for name in PERCENTILES if mm[name] < limit_mm]
        fields["passing"] = [{"sieve_mm": x, "share": y} for x, y in sieves(row["passing"])]
    if mm["p80_low"]:
        fields["interval_mm"] = {p: (mm[f"{p}_low"], mm[f"{p}_high"]) for p in ("p50", "p80")}
    return Summary(
        node=key[0],
        camera=key[1],
        captured_at=datetime.fromtimestamp(row["at_ms"] / 1000, UTC),
        state=row["state"] or "measured",
        fines_share=fines,
        resolution_mm=mm["resolution"],
        systematic_error=None if None in errors else errors,
        **fields,
    )
