"""One shift of the whole site, pooled from the history."""

import functools
from collections import Counter
from datetime import datetime, timedelta
from statistics import fmean
from typing import Any

import numpy as np

from edge.config.alarms import ShiftSettings, shift_around
from edge.console.board import MAX_POINTS
from edge.console.cards import title
from edge.console.letters import Key
from edge.console.queries import Queries
from edge.console.rows import milliseconds
from edge.sizing.pooling import pool


class ShiftReports:
    def __init__(self, queries: Queries, settings: ShiftSettings) -> None:
        self._queries = queries
        self._settings = settings
        self._line = functools.lru_cache(4 * MAX_POINTS)(self._pool_line)

    def report(self, moment: datetime, current: set[Key]) -> dict[str, Any]:
        """Draw points that are gone are listed only if they have frames in this shift."""
        start, end = shift_around(moment, self._settings)
        span = milliseconds(start.timestamp()), milliseconds(end.timestamp())
        lines = []
        for key in self._queries.draw_points():
            frames = self._queries.count(key, *span)
            if frames or key in current:
                alarms = self._queries.alarms(key, *span)
                lines.append(self._line(key, *span, frames) | {"alarms": alarms})
        return {
            "start_s": start.timestamp(),
            "end_s": end.timestamp(),
            "previous_s": (start - timedelta(seconds=1)).timestamp(),
            "time_zone": self._settings.time_zone,
            "lines": lines,
        }

    def _pool_line(self, key: Key, start_ms: int, end_ms: int, frames: int) -> dict[str, Any]:
        """`frames` is here so that a late summary gets past the cache."""
        summaries = list(self._queries.summaries(key, start_ms, end_ms))
        faces = [summary for summary in summaries if not summary.repeat]
        fines = [face.fines_share for face in faces if face.fines_share is not None]
        causes = Counter(title(s.state) for s in summaries if s.state != "measured")
        try:
            with np.errstate(divide="raise"):
                pooled = pool(faces)
        except (ValueError, ArithmeticError):
            # One node's impossible curve must not take the whole site's report with it.
            pooled, causes["Unreadable"] = None, sum(bool(face.size_mm) for face in faces)
        return {
            "node": key[0],
            "camera": key[1],
            "frames": frames,
            "unmeasured": dict(causes.most_common()),
            "fines_share": round(fmean(fines), 3) if fines else None,
            "pooled": pooled.model_dump(mode="json") if pooled else None,
        }
