"""Sorts each letter onto the board and into the history, and chases what is missing."""

import asyncio
import contextlib
import logging
import sqlite3
import time
from collections import defaultdict
from collections.abc import Iterator

from edge.config.schema import Config
from edge.console.board import Board, Node
from edge.console.feed import Feed
from edge.console.history import History
from edge.console.ledger import Chase, Ledger
from edge.console.letters import Key, Letter, Status
from edge.console.pictures import Pictures
from edge.messages.alarm import Alarm, AlarmName
from edge.messages.command import Command, Reply
from edge.messages.health import Health
from edge.messages.summary import Summary
from edge.mqtt import topics

log = logging.getLogger(__name__)

_STREAMS = (topics.REPLY, topics.camera("+", "summary"), topics.camera("+", "alarm_log"))
_PICTURES = (
    topics.camera("+", "overlay"),
    *(topics.camera("+", f"evidence/{name}") for name in AlarmName),
)
_TICK_S = 0.2
_PRUNE_EVERY_S = 600
_DISK_RETRY_S = 30
# All replays together stay within the 1,000 messages that mosquitto queues for a subscriber.
_REPLAY_WINDOW = 800
_LEAST_REPLAY = 20
# An alarm and its picture are two messages, which may come in either order.
_PAIRING_S = 1
_MAX_UNPAIRED = 100


class Intake:
    def __init__(self, config: Config, history: History) -> None:
        self.board = Board(config.health_interval_s)
        self.pictures = Pictures()
        self.ledgers = history.ledgers()
        self.disk_problem: str | None = None
        self.feed = Feed(config, self.board, self.take)
        self._settings = config.console
        self._history = history
        self._chases = defaultdict[str, Chase](Chase)
        self._evidence: dict[tuple[Key, str], tuple[bytes, float]] = {}
        self._changed_points: set[Key] = set()
        self._changed_ledgers: set[str] = set()
        self._disk_failed_s = -float("inf")
        for key, point in history.points():
            self.board.points[key] = point
            self.board.nodes.setdefault(key[0], Node())
        self._saved_points = set(self.board.points)

    @property
    def missing(self) -> int:
        return sum(ledger.missing for ledger in self.ledgers.values())

    async def run(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(self.feed.run(_STREAMS, _PICTURES))
                tasks.create_task(self._prune())
                while True:
                    await asyncio.sleep(_TICK_S)
                    self.flush()
                    self._chase()
        finally:
            self.flush()

    def take(self, letter: Letter) -> None:
        if not self.board.admit(letter):
            return
        seen_before = False
        with self._writing():
            match letter.kind, letter.body:
                case _, Summary() as summary:
                    self._changed_points.add(letter.key)
                    seen_before = not self._store(letter, summary)
                case _, Alarm() as alarm:
                    self._history.add_alarm(letter.key, alarm)
                case _, Health(outbox=outbox):
                    self._ledger(letter.node, outbox.seq + 1).expect_outbox(outbox)
                case _, Reply() as reply:
                    self._note_reply(letter.node, reply)
                case "overlay", body:
                    # Even an unreadable one ends the old picture, which would pass for the new.
                    self.pictures.put(letter.key, body if isinstance(body, bytes) else None)
                case "evidence", bytes() as jpeg:
                    self._evidence[letter.key, letter.name] = jpeg, time.monotonic()
                    self._pair_evidence()
        self.board.take(letter, time.time(), seen_before=seen_before)

    def flush(self) -> None:
        with self._writing():
            self._pair_evidence()
            for key in self._changed_points | (self._saved_points - self.board.points.keys()):
                self._history.save_point(key, self.board.points.get(key))
            for node in self._changed_ledgers & self.ledgers.keys():
                self._history.save_ledger(node, self.ledgers[node])
            self._history.commit()
            if self._changed_points and time.monotonic() > self._disk_failed_s + _DISK_RETRY_S:
                self.disk_problem = None
            self._saved_points = set(self.board.points)
            self._changed_points.clear()
            self._changed_ledgers.clear()

    def _store(self, letter: Letter, summary: Summary) -> bool:
        """Whether it is new."""
        seq, taken, latest = summary.seq, summary.captured_at, letter.kind == "latest"
        if latest and summary == self.board.points[letter.key].summary:
            return False
        time_s = taken.timestamp() if taken else time.time()
        if not seq:
            return self._history.add(letter.key, time_s, summary)
        ledger = self._ledger(letter.node, seq)
        awaited = ledger.lacks((seq, seq))
        if not taken and ledger.low <= seq <= ledger.high and not awaited:
            return False
        if new := self._history.add(letter.key, time_s, summary):
            if ledger.is_restart(seq, time_s, claims_newest=latest):
                log.info("node %r counts its summaries from 1 again", letter.node)
                ledger.restart()
                self.board.count_restarted(letter.node)
            ledger.expect(seq)
            ledger.newest_s = max(ledger.newest_s, time_s)
        ledger.strike(seq, seq)
        if awaited:
            self._chases[letter.node].progress(time.monotonic())
        return new

    def _ledger(self, node: str, first_seq: int) -> Ledger:
        self._changed_ledgers.add(node)
        return self.ledgers.setdefault(node, Ledger(low=first_seq, high=first_seq - 1))

    def _note_reply(self, node: str, reply: Reply) -> None:
        chase, health = self._chases[node], self.board.nodes[node].health
        if chase.span and reply.id == _replay_id(*chase.span):
            chase.answered(self._ledger(node, 1), reply, health.outbox.seq if health else None)

    def _chase(self) -> None:
        if self.board.link_problem or time.monotonic() < self._disk_failed_s + _DISK_RETRY_S:
            return
        behind = sum(bool(ledger.gaps) for ledger in self.ledgers.values())
        at_most = max(_REPLAY_WINDOW // max(behind, 1), _LEAST_REPLAY)
        for name, ledger in self.ledgers.items():
            node = self.board.nodes.get(name)
            if node is None or node.status in (Status.OFFLINE, Status.STOPPED):
                self._chases.pop(name, None)
            elif span := self._chases[name].next_span(ledger, time.monotonic(), at_most):
                replay = {"id": _replay_id(*span), "from_seq": span[0], "to_seq": span[1]}
                self.feed.send(name, Command.model_validate({"command": "replay", **replay}))

    def _pair_evidence(self) -> None:
        for (key, name), (jpeg, arrived_s) in list(self._evidence.items()):
            if len(self._evidence) > _MAX_UNPAIRED or time.monotonic() > arrived_s + _PAIRING_S:
                del self._evidence[key, name]
                if (point := self.board.points.get(key)) and name in point.alarms:
                    self._history.add_evidence(key, point.alarms[name], jpeg)

    async def _prune(self) -> None:
        limits = self._settings.keep_days, self._settings.max_history_mb
        while True:
            with self._writing():
                for _ in self._history.prune(time.time(), *limits):
                    await asyncio.sleep(0.005)
            await asyncio.sleep(_PRUNE_EVERY_S)

    @contextlib.contextmanager
    def _writing(self) -> Iterator[None]:
        """The board goes on without a disk. What was not stored becomes a gap, and is replayed."""
        try:
            yield
        except sqlite3.Error as error:
            if not self.disk_problem:
                log.error("history is not being stored: %s", error)
            self.disk_problem, self._disk_failed_s = str(error), time.monotonic()
            with contextlib.suppress(sqlite3.Error):
                self._history.rollback()
                saved = self._history.ledgers()
                self.ledgers = {
                    node: saved.get(node) or Ledger(low=ledger.low, high=ledger.low - 1)
                    for node, ledger in self.ledgers.items()
                }


def _replay_id(first: int, last: int) -> str:
    return f"console-{first}-{last}"
