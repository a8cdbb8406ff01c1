"""Writes the history. Rows and ledgers reach the disk together, at `commit`."""

import json
import sqlite3
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path

from edge.console import rows
from edge.console.board import MAX_POINTS, RECENT_FACES, Point
from edge.console.database import open_database
from edge.console.ledger import Ledger
from edge.console.letters import Key
from edge.messages.alarm import Alarm
from edge.messages.summary import Summary

_INSERT = f"INSERT OR IGNORE INTO frames VALUES ({','.join('?' * len(rows.COLUMNS))})"
_DAY_MS = 24 * rows.HOUR_MS
_TABLES = ("frames", "hours", "alarms")


class History:
    """Methods raise sqlite3.Error when the disk fails; call `rollback` then."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._sqlite = open_database(path, rows.FORMAT, rows.SCHEMA, write_ahead=True)
        # What a power cut takes is missing from the ledger too, so it is asked for again.
        self._sqlite.execute("PRAGMA synchronous = NORMAL")
        self._ids: dict[Key, int] = {}

    def close(self) -> None:
        self._sqlite.close()

    def commit(self) -> None:
        self._sqlite.commit()

    def rollback(self) -> None:
        self._ids.clear()
        self._sqlite.rollback()

    def add(self, key: Key, time_s: float, summary: Summary) -> bool:
        """False for a repeat. A node that counts from 1 again differs in the time."""
        row = rows.frame_row(self._id(key), time_s, summary)
        return self._sqlite.execute(_INSERT, row).rowcount > 0

    def add_alarm(self, key: Key, alarm: Alarm) -> None:
        """One row for each time that it was raised. Its messages may come in any order."""
        if raised_at := alarm.since if alarm.raised else alarm.raised_at:
            self._sqlite.execute(
                "INSERT INTO alarms VALUES (NULL, ?, ?, ?, ?, ?, NULL) ON CONFLICT DO UPDATE SET"
                " cleared_ms = coalesce(cleared_ms, excluded.cleared_ms),"
                " message = coalesce(message, excluded.message)",
                (
                    self._id(key),
                    rows.milliseconds(raised_at.timestamp()),
                    alarm.name.value,
                    None if alarm.raised else rows.milliseconds(alarm.since.timestamp()),
                    alarm.message if alarm.raised else None,
                ),
            )

    def add_evidence(self, key: Key, alarm: Alarm, jpeg: bytes) -> None:
        raised_ms = rows.milliseconds((alarm.raised_at or alarm.since).timestamp())
        self._sqlite.execute(
            "UPDATE alarms SET evidence = ?"
            " WHERE point = ? AND at_ms = ? AND name = ? AND evidence IS NULL",
            (jpeg, self._id(key), raised_ms, alarm.name.value),
        )

    def save_point(self, key: Key, point: Point | None) -> None:
        latest = (point.summary.to_json(), point.received_s) if point and point.summary else None
        self._sqlite.execute(
            "UPDATE points SET latest = ?, received_s = ? WHERE id = ?",
            (*(latest or (None, None)), self._id(key)),
        )

    def points(self) -> Iterator[tuple[Key, Point]]:
        """As they were last saved, without their alarms."""
        for number, node, camera, latest, received_s in self._sqlite.execute(
            "SELECT * FROM points WHERE latest NOTNULL LIMIT ?", [MAX_POINTS]
        ).fetchall():
            summary = Summary.model_validate_json(latest)
            point = Point(summary, received_s, summary.seq or 0)
            recent = self._sqlite.execute(
                "SELECT p80 FROM (SELECT * FROM frames WHERE point = ? ORDER BY at_ms DESC"
                " LIMIT 500) WHERE p80 NOTNULL AND repeat IS NOT 1 LIMIT ?",
                (number, RECENT_FACES),
            )
            point.recent_p80_mm.extendleft(p80 / rows.UM_PER_MM for (p80,) in recent)
            yield (node, camera), point

    def save_ledger(self, node: str, ledger: Ledger) -> None:
        text = json.dumps(asdict(ledger))
        self._sqlite.execute("REPLACE INTO ledgers VALUES (?, ?)", (node, text))

    def ledgers(self) -> dict[str, Ledger]:
        saved = self._sqlite.execute("SELECT * FROM ledgers")
        return {node: Ledger(**json.loads(text)) for node, text in saved}

    def prune(self, now_s: float, keep_days: int, max_mb: float) -> Iterator[None]:
        """Yields after each small step, so that the caller can go on with its other work."""
        now_ms = rows.milliseconds(now_s)
        numbers = [number for (number,) in self._sqlite.execute("SELECT id FROM points")]
        for number in numbers:
            yield from self._remove(number, now_ms - keep_days * _DAY_MS)
        while self._used_mb() > max_mb:
            oldest_ms = min(filter(None, map(self._end_of_oldest_day, numbers)), default=None)
            if oldest_ms is None:
                return
            if oldest_ms > now_ms:
                # Rows dated in the future would otherwise outlast every true one.
                for table in _TABLES:
                    self._sqlite.execute(f"DELETE FROM {table} WHERE at_ms > ?", [now_ms + _DAY_MS])
                return
            for number in numbers:
                yield from self._remove(number, oldest_ms)

    def _remove(self, number: int, before_ms: int) -> Iterator[None]:
        while (day_ms := self._end_of_oldest_day(number)) and day_ms <= before_ms:
            for table in _TABLES:
                condition = "point = ? AND at_ms < ?"
                self._sqlite.execute(f"DELETE FROM {table} WHERE {condition}", (number, day_ms))
            yield

    def _end_of_oldest_day(self, number: int) -> int | None:
        firsts = (
            self._sqlite.execute(f"SELECT min(at_ms) FROM {table} WHERE point = ?", [number])
            for table in _TABLES
        )
        found: list[int] = [at_ms for first in firsts for (at_ms,) in first if at_ms is not None]
        return (max(min(found), 0) // _DAY_MS + 1) * _DAY_MS if found else None

    def _used_mb(self) -> float:
        pages, free, page_bytes = (
            self._sqlite.execute(f"PRAGMA {name}").fetchone()[0]
            for name in ("page_count", "freelist_count", "page_size")
        )
        return float((pages - free) * page_bytes / 1e6)

    def _id(self, key: Key) -> int:
        if key not in self._ids:
            self._sqlite.execute("INSERT OR IGNORE INTO points (node, camera) VALUES (?, ?)", key)
            self._ids[key] = point_id(self._sqlite, key)
        return self._ids[key]


def point_id(sqlite: sqlite3.Connection, key: Key) -> int:
    """0 for a draw point without history."""
    found = sqlite.execute("SELECT id FROM points WHERE node = ? AND camera = ?", key).fetchone()
    return int(found[0]) if found else 0
