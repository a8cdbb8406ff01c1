"""Keeps each camera's shift totals, and publishes them when their shift is over."""

import logging
import time
from datetime import datetime

from edge.config.alarms import shift_around
from edge.config.schema import Config
from edge.messages.summary import Summary
from edge.mqtt import topics
from edge.service.alarms.shifts import Tally
from edge.service.alarms.store import Store

log = logging.getLogger(__name__)

# So that a late frame can still be added to a shift that was published.
_SENT_KEPT = 2


class Ledger:
    """The methods change the camera's `tallies`, which the caller then stores."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._started_s = time.monotonic()
        self._added_at_s: dict[int, float] = {}

    def add(self, summary: Summary, tallies: list[Tally], config: Config) -> None:
        assert summary.captured_at
        assert summary.seq
        span = shift_around(summary.captured_at, config.shifts)
        tally = next((tally for tally in tallies if (tally.start, tally.end) == span), None)
        if tally is None:
            tallies.append(tally := Tally(*span, config.shifts.time_zone, summary.seq))
        if (slot := tally.add(summary)) is not None:
            self._store.put_face(str(summary.camera), tally, slot, summary)
        self._added_at_s[tally.first_seq] = time.monotonic()

    def next_due(self, tallies: list[Tally], now: datetime) -> Tally | None:
        for tally in tallies:
            quiet_s = time.monotonic() - self._added_at_s.get(tally.first_seq, self._started_s)
            if tally.is_due(now, quiet_s):
                return tally
        return None

    def publish(self, camera: str, tally: Tally, tallies: list[Tally], config: Config) -> None:
        """Raises StorageError, and then nothing has changed."""
        shift = tally.result(self._store.faces(camera, tally), config.site, config.node, camera)
        self._store.send(topics.camera(camera, "shift"), shift.to_json())
        log.info("%s: the shift from %s had %d faces", camera, tally.start, tally.faces)
        tally.sent_seq = tally.last_seq
        self._added_at_s.pop(tally.first_seq, None)
        sent = sorted((tally for tally in tallies if tally.is_sent), key=lambda t: t.last_seq)
        for old in sent[:-_SENT_KEPT]:
            tallies.remove(old)
            self._store.drop_faces(camera, old)
