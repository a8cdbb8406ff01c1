"""Decides what goes to the broker next, and when a message counts as sent."""

import asyncio
import contextlib
import logging
from collections import deque
from dataclasses import replace
from typing import NamedTuple

from edge.messages.summary import Summary
from edge.mqtt import topics
from edge.mqtt.connection import Connection, Message
from edge.mqtt.database import StorageError
from edge.mqtt.outbox import Outbox
from edge.mqtt.refusals import Refusals

log = logging.getLogger(__name__)

_BATCH = 200
_MARK_DELAY_S = 0.2
_SILENCE_LIMIT_S = 120


class _Sent(NamedTuple):
    row_id: int | None
    message: Message


class Publisher:
    """The newest retained values go first, then the outbox in order. Topics are relative."""

    def __init__(self, outbox: Outbox, prefix: str) -> None:
        self.refusals = Refusals(self._retry)
        self._outbox = outbox
        self._prefix = prefix
        self._loop = asyncio.get_running_loop()
        self._connection: Connection | None = None
        self._retained = outbox.retained()
        self._urgent: dict[str, None] = {}
        self._once: deque[Message] = deque(maxlen=100)
        self._batch: deque[_Sent] = deque()
        self._cursor = 0
        self._in_flight: dict[asyncio.Future[str | None], _Sent] = {}
        self._unmarked: set[int] = set()
        self._answers = 0

    @property
    def busy(self) -> bool:
        """Whether something that can be sent now has yet to be acknowledged."""
        behind = self._connection is not None and self._cursor < self._outbox.newest_id
        return bool(self._in_flight) or behind

    def commit(self, summary: Summary, file_identity: str | None) -> Summary:
        """Store a summary, then send it and its `latest`. Raises StorageError."""
        summary = self._outbox.commit(summary, file_identity)
        self.show(topics.camera(str(summary.camera), "latest"), summary.to_json().encode())
        return summary

    def queue(self, topic: str, payload: bytes) -> None:
        """Durable and in order, not retained. Raises StorageError."""
        self._outbox.queue(topic, payload)
        self._pump()

    def retain(self, topic: str, payload: bytes) -> None:
        """Like `show`, and kept across restarts. Empty clears the topic. Raises StorageError."""
        self._outbox.retain(topic, payload)
        self.show(topic, payload)

    def show(self, topic: str, payload: bytes) -> None:
        """Retained, ahead of the backlog, and again on each connection. Only the newest counts."""
        self._retained[topic] = payload
        self._urgent[topic] = None
        self._pump()

    def send_once(self, topic: str, payload: bytes) -> None:
        """Ahead of the backlog, and lost if the connection is."""
        self._once.append(Message(topic, payload))
        self._pump()

    def retained_topics(self) -> list[str]:
        return [topic for topic, payload in self._retained.items() if payload]

    def replay(self, first_seq: int, last_seq: int) -> int:
        self.mark_sent()
        count = self._outbox.replay(first_seq, last_seq)
        self._rewind()
        return count

    def mark_sent(self) -> None:
        """Acknowledgements reach the disk in batches; a crash before that only causes repeats."""
        if self._unmarked:
            with contextlib.suppress(StorageError):
                self._outbox.mark_sent(self._unmarked)
                self._unmarked.clear()

    def stop_sending(self) -> None:
        self._connection = None

    async def serve(self, connection: Connection) -> None:
        """Send until the connection is lost, which raises BrokerError."""
        self._connection = connection
        self._answers = 0
        self._urgent = dict.fromkeys([topics.STATUS, *self._retained])
        self.refusals.connected()
        self._rewind()
        watch = asyncio.create_task(self._watch(connection))
        try:
            await connection.until_lost()
        finally:
            watch.cancel()
            self._connection = None
            unanswered = [sent.message for sent in self._in_flight.values()]
            self.refusals.cut_off(unanswered, link_worked=self._answers > 0)
            self._in_flight.clear()
            self._once.clear()

    async def _watch(self, connection: Connection) -> None:
        """Retry what the database could not do, and leave a broker that stays silent."""
        silent_s = 0
        while silent_s < _SILENCE_LIMIT_S:
            answers = self._answers
            await asyncio.sleep(1)
            silent_s = silent_s + 1 if self._in_flight and self._answers == answers else 0
            self.mark_sent()
            self._pump()
        connection.drop("the broker stopped acknowledging messages")

    def _retry(self, topic: str) -> None:
        if topic in self._retained:
            self._urgent[topic] = None
            self._pump()
        else:
            self._rewind()

    def _rewind(self) -> None:
        self._cursor = 0
        self._batch.clear()
        self._pump()

    def _pump(self) -> None:
        connection = self._connection
        if connection is None:
            return
        window = 1 if self.refusals.searching else connection.window
        while len(self._in_flight) < window and (sent := self._next()):
            message = replace(sent.message, topic=self._prefix + sent.message.topic)
            if self.refusals.holds(sent.message):
                continue
            if not connection.fits(message):
                self.refusals.too_large(sent.message, connection.max_packet_bytes)
                continue
            answer = connection.publish(message)
            self._in_flight[answer] = sent
            answer.add_done_callback(self._answered)

    def _next(self) -> _Sent | None:
        while self._urgent:
            topic = next(iter(self._urgent))
            del self._urgent[topic]
            if topic in self._retained:
                return _Sent(None, Message(topic, self._retained[topic], retain=True))
        if self._once:
            return _Sent(None, self._once.popleft())
        if self._batch:
            return self._batch.popleft()
        if self._cursor < self._outbox.newest_id:
            # On the loop's next turn, so that a long run of unsendable messages blocks nothing.
            self._loop.call_soon(self._load_batch)
        return None

    def _load_batch(self) -> None:
        if self._batch or self._cursor >= self._outbox.newest_id:
            return
        flying = {sent.row_id for sent in self._in_flight.values()}
        try:
            rows = list(self._outbox.unsent(self._cursor, _BATCH, self.refusals.denied_topics()))
            for row_id, message in rows:
                if message is None:
                    self._outbox.discard(row_id)
                    log.error("a message in the outbox is damaged; it counts as dropped")
                elif row_id not in flying and row_id not in self._unmarked:
                    self._batch.append(_Sent(row_id, message))
                self._cursor = row_id
        except StorageError:
            return
        if len(rows) < _BATCH:
            self._cursor = self._outbox.newest_id
        self._pump()

    def _answered(self, answer: asyncio.Future[str | None]) -> None:
        if answer.cancelled() or answer not in self._in_flight:
            return
        row_id, message = self._in_flight.pop(answer)
        self._answers += 1
        if reason := answer.result():
            self.refusals.refused(message, reason)
        else:
            self._accepted(row_id, message)
            self.refusals.accepted(message)
        self._pump()

    def _accepted(self, row_id: int | None, message: Message) -> None:
        if row_id is not None:
            if not self._unmarked:
                self._loop.call_later(_MARK_DELAY_S, self.mark_sent)
            self._unmarked.add(row_id)
        elif self._retained.get(message.topic) == message.payload == b"":
            del self._retained[message.topic]
            with contextlib.suppress(StorageError):
                self._outbox.forget_cleared(message.topic)
