"""Commits summaries in order, and keeps them in memory while the disk takes none."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable
from dataclasses import replace

from edge.messages.summary import State, Summary
from edge.mqtt.database import StorageError
from edge.mqtt.publisher import Publisher
from edge.service.frames import FrameStore
from edge.service.jobs import Outcome

log = logging.getLogger(__name__)

_MAX_UNSTORED = 10_000


class Recorder:
    def __init__(self, publisher: Publisher, frames: FrameStore) -> None:
        self.listeners: list[Callable[[Outcome], None]] = []
        """Each is called once per committed summary, in the order of `seq`."""
        self.problem: str | None = None
        self.over_budget = 0
        self._publisher = publisher
        self._frames = frames
        self._unstored: deque[tuple[Outcome, str | None]] = deque()
        self._empty = asyncio.Event()
        self._empty.set()

    @property
    def unstored(self) -> int:
        return len(self._unstored)

    def record(self, outcome: Outcome, file_identity: str | None) -> Summary:
        """The summary as committed, or without `seq` if it has to wait."""
        self.over_budget += outcome.summary.state == State.OVER_BUDGET
        if not self._unstored and (summary := self._commit(outcome, file_identity)):
            return summary
        self._unstored.append((replace(outcome, overlay_jpeg=None, frame_jpeg=None), file_identity))
        self._empty.clear()
        return outcome.summary

    def retry(self, at_most: int = 200) -> None:
        for _ in range(min(at_most, len(self._unstored))):
            if not self._commit(*self._unstored[0]):
                return
            self._unstored.popleft()
        if not self._unstored:
            self._empty.set()

    async def all_stored(self) -> None:
        await self._empty.wait()

    async def room(self) -> None:
        if len(self._unstored) >= _MAX_UNSTORED:
            await self.all_stored()

    def _commit(self, outcome: Outcome, file_identity: str | None) -> Summary | None:
        try:
            summary = self._publisher.commit(outcome.summary, file_identity)
        except StorageError as error:
            if not self.problem:
                log.error("%s; summaries wait in memory", error)
            self.problem = str(error)
            self._frames.prune()
            return None
        if self.problem:
            log.info("summaries are being stored again")
            self.problem = None
        for listener in self.listeners:
            try:
                listener(replace(outcome, summary=summary))
            except Exception:
                log.exception("an observer failed on summary %s", summary.seq)
        return summary
