"""Commits summaries in order, and keeps them in memory while the disk takes none."""

import asyncio
import contextlib
import logging
import os
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from edge.messages.summary import State, Summary
from edge.mqtt.database import StorageError
from edge.mqtt.publisher import Publisher
from edge.service.frames import MIN_FREE_BYTES, FrameStore
from edge.service.jobs import Outcome

log = logging.getLogger(__name__)

_MAX_UNSTORED = 10_000
# Disk space for that many, set aside so that a stop on a full disk can still store them.
_RESERVE_BYTES = 16_000_000


class Recorder:
    def __init__(self, publisher: Publisher, frames: FrameStore, state_dir: Path) -> None:
        self.listeners: list[Callable[[Outcome], None]] = []
        """Each is called once per committed summary, in the order of `seq`."""
        self.problem: str | None = None
        self.over_budget = 0
        self._publisher = publisher
        self._frames = frames
        self._unstored: deque[tuple[Outcome, str | None]] = deque()
        self._empty = asyncio.Event()
        self._empty.set()
        self._reserve = state_dir / "reserve"
        if frames.free_bytes() > MIN_FREE_BYTES:
            with contextlib.suppress(OSError), self._reserve.open("ab") as reserve:
                os.posix_fallocate(reserve.fileno(), 0, _RESERVE_BYTES)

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

    def store_the_rest(self) -> None:
        """The last chance, before the service stops."""
        if self._unstored:
            with contextlib.suppress(OSError):
                self._reserve.unlink()
            self.retry(len(self._unstored))
        if self._unstored:
            log.error("%d summaries could not be stored", len(self._unstored))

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
