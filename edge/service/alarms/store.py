"""The alarms' and shifts' rows in the node's database, and the messages that go with them.

A change of state and its messages are committed together, and only then published. So a kill at
any moment repeats a message at worst, and never counts a summary twice or not at all.
"""

import contextlib
import json
import logging
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic import TypeAdapter

from edge.messages.alarm import Alarm
from edge.messages.summary import Summary
from edge.mqtt.database import Database, StorageError
from edge.mqtt.outbox import Outbox
from edge.mqtt.publisher import Publisher
from edge.service.alarms.shifts import Tally
from edge.service.alarms.watch import Watch

log = logging.getLogger(__name__)

FORMAT = 1
_JOURNAL_KEY = "alarms"
_BATCH = 200
# Keys that start with ?1, in a form that uses the index.
_UNDER = "key >= ?1 AND key < ?1 || char(1114111)"


@dataclass
class CameraState:
    watch: Watch = field(default_factory=Watch)
    tallies: list[Tally] = field(default_factory=list)


class _Unsent(NamedTuple):
    topic: str
    payload: str
    retain: bool


@dataclass
class _Journal:
    seq: int
    """The last summary that the state takes account of."""
    format: int = FORMAT
    unsent: list[_Unsent] = field(default_factory=list)


_STATE = TypeAdapter(CameraState)
_JOURNAL = TypeAdapter(_Journal)


class Store:
    """Changes wait in memory until `commit` gets them onto the disk. Reads raise StorageError."""

    def __init__(self, outbox: Outbox, publisher: Publisher) -> None:
        self._database = outbox.database
        self._publisher = publisher
        self._journal = self._read_journal() or _Journal(outbox.seq)
        self._stored_journal = b""
        self._rows: dict[str, bytes] = {}
        self._dropped: list[str] = []
        self._shown = 0

    def cameras(self) -> dict[str, CameraState]:
        states = {}
        for key, value in self._under("alarms/camera/"):
            try:
                states[key.split("/")[2]] = _STATE.validate_json(value)
            except ValueError:
                log.error("%s is damaged; that camera's history and shift begin anew", key)
        return states

    def uncounted(self) -> Iterator[Summary]:
        """Summaries that were committed after the state last was."""
        sql = "SELECT seq, payload FROM outbox WHERE seq > ? ORDER BY seq LIMIT ?"
        seq = self._journal.seq
        while rows := self._database.query(sql, (seq, _BATCH)):
            seq = rows[-1][0]
            for _, packed in rows:
                with contextlib.suppress(zlib.error, TypeError, ValueError):
                    yield Summary.model_validate_json(zlib.decompress(packed))

    def faces(self, camera: str, tally: Tally) -> list[Summary]:
        prefix = _faces_key(camera, tally)
        waiting = {key: value for key, value in self._rows.items() if key.startswith(prefix)}
        faces = []
        for value in (dict(self._under(prefix)) | waiting).values():
            with contextlib.suppress(ValueError):
                faces.append(Summary.model_validate_json(value))
        return faces

    def counted(self, seq: int) -> None:
        self._journal.seq = seq

    def put_camera(self, camera: str, state: CameraState) -> None:
        self._rows[f"alarms/camera/{camera}/"] = _STATE.dump_json(state)

    def put_face(self, camera: str, tally: Tally, slot: int, face: Summary) -> None:
        self._rows[f"{_faces_key(camera, tally)}{slot}"] = face.to_json().encode()

    def drop_camera(self, camera: str) -> None:
        self._drop(f"alarms/camera/{camera}/")
        self._drop(f"alarms/face/{camera}/")

    def drop_faces(self, camera: str, tally: Tally) -> None:
        self._drop(_faces_key(camera, tally))

    def send(self, topic: str, payload: str, *, retain: bool = False) -> None:
        self._journal.unsent.append(_Unsent(topic, payload, retain))

    def commit(self) -> None:
        """If the disk takes nothing, the next call tries again."""
        unsent = self._journal.unsent
        try:
            self._write()
            while unsent:
                topic, payload, retain = unsent[0]
                publish = self._publisher.retain if retain else self._publisher.queue
                publish(topic, payload.encode())
                del unsent[0]
                self._shown = 0
            self._write()
        except StorageError:
            # A full disk must not hold an alarm back.
            for topic, payload, retain in unsent[self._shown :]:
                if retain:
                    self._publisher.show(topic, payload.encode())
        self._shown = len(unsent)

    def _write(self) -> None:
        journal = _JOURNAL.dump_json(self._journal)
        if not (self._rows or self._dropped or journal != self._stored_journal):
            return
        with self._database.transaction() as sqlite:
            sqlite.executemany(f"DELETE FROM state WHERE {_UNDER}", [[p] for p in self._dropped])
            rows = self._rows | {_JOURNAL_KEY: journal}
            sqlite.executemany("REPLACE INTO state VALUES (?, ?)", rows.items())
        self._stored_journal, self._rows, self._dropped = journal, {}, []

    def _drop(self, prefix: str) -> None:
        self._rows = {key: row for key, row in self._rows.items() if not key.startswith(prefix)}
        self._dropped.append(prefix)

    def _under(self, prefix: str) -> list[tuple[str, bytes]]:
        return self._database.query(f"SELECT key, value FROM state WHERE {_UNDER}", [prefix])

    def _read_journal(self) -> _Journal | None:
        if (stored := self._database.get(_JOURNAL_KEY)) is None:
            return None
        try:
            if (found := json.loads(stored)["format"]) > FORMAT:
                raise StorageError(
                    f"the alarms' state has format {found} and needs a newer drawpoint; "
                    f"this one reads {FORMAT}"
                )
            return _JOURNAL.validate_json(stored)
        except (ValueError, KeyError, TypeError):
            log.error("the alarms' journal is damaged; they go on from the newest summary")
            return None


def retained_alarms(database: Database) -> Iterator[Alarm]:
    sql = "SELECT payload FROM retained WHERE topic GLOB 'camera/*/alarm/*'"
    for (payload,) in database.query(sql):
        # One that is being taken off the broker is empty.
        with contextlib.suppress(ValueError):
            yield Alarm.model_validate_json(payload)


def _faces_key(camera: str, tally: Tally) -> str:
    return f"alarms/face/{camera}/{tally.first_seq}/"
