"""What must reach the broker, kept on disk until it has. Topics are relative to the node's."""

import contextlib
import hashlib
import json
import logging
import os
import sqlite3
import zlib
from collections.abc import Collection, Iterator
from pathlib import Path

from edge.messages.summary import Summary
from edge.mqtt import topics
from edge.mqtt.connection import Message
from edge.mqtt.database import ADD_TO_DROPPED, DEPTH, Database

log = logging.getLogger(__name__)


class Outbox:
    """Every method may raise StorageError. Sent summaries stay, for replay, until the bound."""

    def __init__(self, state_dir: Path, max_summaries: int) -> None:
        self.max_summaries = max_summaries
        self.database = Database(state_dir / "state.db")
        # A copy of the count outside the database, so that damage never makes a `seq` come twice.
        self._seq_file = os.open(state_dir / "seq", os.O_RDWR | os.O_CREAT, 0o600)
        self.last_commit_time_s = os.fstat(self._seq_file).st_mtime
        copy = os.pread(self._seq_file, 20, 0)
        stored: int = self.database.query("SELECT coalesce(max(seq), 0) FROM outbox")[0][0]
        self.seq = max(stored, int(copy) if copy.isdigit() else 0)
        if stored < self.seq:
            log.warning("the database has lost summaries %d to %d", stored + 1, self.seq)
        self.newest_id: int = self.database.query("SELECT coalesce(max(id), 0) FROM outbox")[0][0]

    def close(self) -> None:
        self.database.close()
        os.close(self._seq_file)

    def commit(self, summary: Summary, file_identity: str | None = None) -> Summary:
        """Give a summary its `seq`. It, its camera's `latest` and the file's mark land together."""
        camera = summary.camera
        assert camera is not None
        summary = summary.model_copy(update={"seq": self.seq + 1})
        payload = summary.to_json().encode()
        with self.database.transaction() as sqlite:
            self._insert(sqlite, topics.camera(camera, "summary"), payload, summary.seq)
            latest = topics.camera(camera, "latest")
            sqlite.execute("REPLACE INTO retained VALUES (?, ?)", (latest, payload))
            if file_identity is not None:
                digest = _digest(camera, file_identity)
                sqlite.execute("REPLACE INTO done_files VALUES (?)", [digest])
            self._drop_up_to(sqlite, self.seq + 1 - self.max_summaries)
        self.seq += 1
        with contextlib.suppress(OSError):
            os.pwrite(self._seq_file, b"%020d" % self.seq, 0)
            os.fdatasync(self._seq_file)
        return summary

    def queue(self, topic: str, payload: bytes) -> None:
        """Add another kind of message to the line of summaries."""
        with self.database.transaction() as sqlite:
            self._insert(sqlite, topic, payload, None)

    def retain(self, topic: str, payload: bytes) -> None:
        """Keep a topic's newest value. An empty one stays until `forget_cleared`."""
        with self.database.transaction() as sqlite:
            sqlite.execute("REPLACE INTO retained VALUES (?, ?)", (topic, payload))

    def forget_cleared(self, topic: str) -> None:
        with self.database.transaction() as sqlite:
            sqlite.execute("DELETE FROM retained WHERE topic = ? AND length(payload) = 0", [topic])

    def retained(self) -> dict[str, bytes]:
        return dict(self.database.query("SELECT topic, payload FROM retained"))

    def is_done(self, camera: str, file_identity: str) -> bool:
        digest = _digest(camera, file_identity)
        return bool(self.database.query("SELECT 1 FROM done_files WHERE digest = ?", [digest]))

    def unsent(
        self, after_id: int, limit: int, skip_topics: Collection[str] = ()
    ) -> Iterator[tuple[int, Message | None]]:
        """Ids and messages, oldest first. None stands for one that fails its checksum."""
        for row_id, topic, packed in self.database.query(
            "SELECT id, topic, payload FROM outbox WHERE sent = 0 AND id > ?"
            " AND topic NOT IN (SELECT value FROM json_each(?)) ORDER BY id LIMIT ?",
            (after_id, json.dumps(list(skip_topics)), limit),
        ):
            try:
                yield row_id, Message(topic, zlib.decompress(packed))
            except (zlib.error, TypeError):
                yield row_id, None

    def mark_sent(self, ids: Collection[int]) -> None:
        with self.database.transaction() as sqlite:
            sqlite.executemany("UPDATE outbox SET sent = 1 WHERE id = ?", [(i,) for i in ids])

    def discard(self, row_id: int) -> None:
        with self.database.transaction() as sqlite:
            _delete(sqlite, "id = ?", row_id)

    def replay(self, first_seq: int, last_seq: int) -> int:
        """Put a range back in line. Returns how many of its summaries are still kept.

        Whoever missed them also missed the alarms and shifts queued between and around them.
        """
        neighbour = "SELECT id FROM outbox WHERE seq {} ? ORDER BY seq {} LIMIT 1"
        with self.database.transaction() as sqlite:
            count = sqlite.execute(
                "UPDATE outbox SET sent = 0 WHERE seq BETWEEN ? AND ?", (first_seq, last_seq)
            ).rowcount
            if count:
                sqlite.execute(
                    "UPDATE outbox SET sent = 0 WHERE seq IS NULL"
                    f" AND id > coalesce(({neighbour.format('<', 'DESC')}), 0)"
                    f" AND id <= coalesce(({neighbour.format('>', 'ASC')}), ?)",
                    (first_seq, last_seq, self.newest_id),
                )
        return count

    def depth(self) -> int:
        return int(self.database.query(DEPTH)[0][0])

    def oldest_seq(self) -> int | None:
        seq: int | None = self.database.query("SELECT min(seq) FROM outbox")[0][0]
        return seq

    def dropped(self) -> int:
        """How many messages were ever removed unsent."""
        return int(self.database.get("dropped") or 0)

    def _insert(
        self, sqlite: sqlite3.Connection, topic: str, payload: bytes, seq: int | None
    ) -> None:
        self.newest_id += 1
        row = (self.newest_id, seq, topic, zlib.compress(payload))
        sqlite.execute("INSERT INTO outbox VALUES (?, ?, 0, ?, ?)", row)

    def _drop_up_to(self, sqlite: sqlite3.Connection, seq: int) -> None:
        last = "SELECT id FROM outbox WHERE seq <= ? ORDER BY seq DESC LIMIT 1"
        if row := sqlite.execute(last, [seq]).fetchone():
            _delete(sqlite, "id <= ?", row[0])


def _delete(sqlite: sqlite3.Connection, condition: str, row_id: int) -> None:
    if unsent := sqlite.execute(
        f"DELETE FROM outbox WHERE sent = 0 AND {condition}", [row_id]
    ).rowcount:
        sqlite.execute(ADD_TO_DROPPED, [unsent])
    sqlite.execute(f"DELETE FROM outbox WHERE {condition}", [row_id])


def _digest(camera: str, file_identity: str) -> bytes:
    text = f"{camera}/{file_identity}".encode(errors="surrogatepass")
    return hashlib.blake2b(text, digest_size=16).digest()
