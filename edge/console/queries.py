"""Reads the history, on connections of its own and so from any thread."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from edge.console import rows
from edge.console.cards import title
from edge.console.history import point_id
from edge.console.letters import Key
from edge.messages.summary import Summary

_SPAN = "point = ? AND at_ms >= ? AND at_ms < ?"
_MAX_SINGLE_FACES = 400
_MAX_STEPS = 370
_SHORTEST_MS = 60_000
_STEPS_MIN = (1, 2, 5, 10, 15, 30, 60, 120, 240, 360, 720, 1440, 2880, 10_080, 40_320)
_MAX_ALARMS = 200
_PAGE_ROWS = 1000


class Queries:
    def __init__(self, path: Path) -> None:
        self._uri = f"{path.absolute().as_uri()}?mode=ro"

    def draw_points(self) -> list[Key]:
        with self._reading() as sqlite:
            return sqlite.execute("SELECT node, camera FROM points ORDER BY 2, 1").fetchall()

    def trend(self, key: Key, start_ms: int, end_ms: int) -> dict[str, Any]:
        """Single faces if they are few (`step_s` 0), else the means of the faces in each step.

        It begins no earlier than the draw point's history does.
        """
        each_frame = [rows.HOUR_TOP, *rows.HOUR_SUMS.values()]
        with self._reading() as sqlite:
            point = point_id(sqlite, key)
            first = sqlite.execute("SELECT min(at_ms) FROM frames WHERE point = ?", [point])
            start_ms = max(start_ms, min(first.fetchone()[0] or 0, end_ms - _SHORTEST_MS))
            span = point, start_ms, end_ms
            news = f"FROM frames WHERE {_SPAN} AND repeat IS NOT 1"
            values = ", ".join(each_frame).format(row="frames")
            found = sqlite.execute(
                f"SELECT at_ms, {values} {news} LIMIT {_MAX_SINGLE_FACES + 1}", span
            ).fetchall()
            step_ms = 0
            if len(found) > _MAX_SINGLE_FACES:
                steps_ms = (minutes * 60_000 for minutes in _STEPS_MIN)
                step_ms = next(ms for ms in steps_ms if end_ms - start_ms <= ms * _MAX_STEPS)
                hourly = step_ms >= rows.HOUR_MS
                span = point, start_ms - start_ms % rows.HOUR_MS * hourly, end_ms
                top, *sums = ["top", *rows.HOUR_SUMS] if hourly else each_frame
                values = ", ".join([f"max({top})", *(f"sum({each})" for each in sums)])
                found = sqlite.execute(
                    f"SELECT at_ms / {step_ms} * {step_ms} + {step_ms // 2},"
                    f" {values.format(row='frames')} FROM {'hours' if hourly else 'frames'}"
                    f" WHERE {_SPAN} GROUP BY 1",
                    span,
                ).fetchall()
        return {
            "start_s": start_ms / 1000,
            "end_s": end_ms / 1000,
            "step_s": step_ms / 1000,
            "steps": [_step(*row) for row in found],
        }

    def summaries(self, key: Key, start_ms: int, end_ms: int) -> Iterator[Summary]:
        """A page at a time, so that a slow download does not hold up the writer's checkpoints."""
        after = start_ms, -1
        while True:
            with self._reading() as sqlite:
                page = sqlite.execute(
                    "SELECT * FROM frames WHERE point = ? AND (at_ms, seq) > (?, ?) AND at_ms < ?"
                    f" ORDER BY at_ms, seq LIMIT {_PAGE_ROWS}",
                    (point_id(sqlite, key), *after, end_ms),
                ).fetchall()
            yield from (rows.row_summary(key, row) for row in page)
            if len(page) < _PAGE_ROWS:
                return
            after = page[-1][1:3]

    def count(self, key: Key, start_ms: int, end_ms: int) -> int:
        with self._reading() as sqlite:
            span = point_id(sqlite, key), start_ms, end_ms
            counted = sqlite.execute(f"SELECT count(*) FROM frames WHERE {_SPAN}", span)
            return int(counted.fetchone()[0])

    def sieves_mm(self, key: Key, start_ms: int, end_ms: int) -> set[float]:
        with self._reading() as sqlite:
            span = point_id(sqlite, key), start_ms, end_ms
            series = sqlite.execute(f"SELECT passing FROM frames WHERE {_SPAN}", span)
            return {opening for (passing,) in series for opening, _ in rows.sieves(passing)}

    def alarms(self, key: Key, start_ms: int = 0, end_ms: int = 2**62) -> list[dict[str, Any]]:
        """Those that stood at some time in the span, the newest first."""
        with self._reading() as sqlite:
            found = sqlite.execute(
                "SELECT id, name, at_ms, cleared_ms, message, evidence NOTNULL FROM alarms AS own"
                " WHERE point = ?1 AND at_ms < ?3 AND coalesce(cleared_ms, (SELECT min(at_ms)"
                "  FROM alarms WHERE point = ?1 AND at_ms > own.at_ms AND name = own.name), ?2)"
                f" >= ?2 ORDER BY at_ms DESC LIMIT {_MAX_ALARMS}",
                (point_id(sqlite, key), start_ms, end_ms),
            ).fetchall()
        return [
            {
                "title": title(name),
                "raised_s": raised_ms / 1000,
                "cleared_s": cleared_ms and cleared_ms / 1000,
                "message": message,
                "evidence": number if has_evidence else None,
            }
            for number, name, raised_ms, cleared_ms, message, has_evidence in found
        ]

    def evidence(self, number: int) -> bytes | None:
        with self._reading() as sqlite:
            found = sqlite.execute("SELECT evidence FROM alarms WHERE id = ?", [number]).fetchone()
        return found[0] if found else None

    def _reading(self) -> contextlib.closing[sqlite3.Connection]:
        return contextlib.closing(sqlite3.connect(self._uri, uri=True))


def _step(at_ms: int, top: int, *values: int) -> dict[str, float | None]:
    sums = dict(zip(rows.HOUR_SUMS, values, strict=True))

    def mean(total: int, count: int, unit: int) -> float | None:
        return round(total / count / unit, 3) if count else None

    return {
        "time_s": at_ms / 1000,
        "faces": sums["faces"],
        "unsized_share": mean(sums["unsized"], sums["frames"], 1),
        "fines_share": mean(sums["fines"], sums["fines_faces"], rows.SHARE_STEPS),
        "top_mm": top / rows.UM_PER_MM or None,
        **{f"{n}_mm": mean(sums[n], sums["faces"], rows.UM_PER_MM) for n in rows.AVERAGED},
    }
