"""The service's side of a camera's memory: it holds the bytes, and stores them when they matter."""

import contextlib
import json
import logging
import time
from dataclasses import replace

from edge.mqtt.database import Database, StorageError
from edge.service.jobs import History, Outcome

log = logging.getLogger(__name__)

_FORMAT = 1


class CameraMemory:
    def __init__(self, database: Database, camera: str, is_live: bool) -> None:
        self._database, self._camera, self._is_live = database, camera, is_live
        self._key = f"scene/{camera}"
        self._memory: bytes | None = None
        self._is_stored = True
        self._may_store = True
        self._face_overlay: bytes | None = None
        self._last_frame_s = time.monotonic()

    def history(self) -> History:
        """What goes with the next frame."""
        if self._memory is None:
            with contextlib.suppress(StorageError):
                self._memory = self._load()
        step_s = time.monotonic() - self._last_frame_s if self._is_live else None
        return History(self._memory or b"", step_s, needs_overlay=self._face_overlay is None)

    def take(self, outcome: Outcome) -> Outcome:
        """Call it before the summary is recorded: after a power cut no face then counts twice."""
        self._last_frame_s = time.monotonic()
        if outcome.memory is None:
            return outcome
        self._memory = outcome.memory
        self._is_stored &= not outcome.memory_matters
        if self._may_store and not self._is_stored:
            # The recorder reports a full disk, and the next frame tries again.
            with contextlib.suppress(StorageError):
                self._database.put(self._key, self._memory)
                self._is_stored = True
        if outcome.summary.face is None:
            return replace(outcome, memory=None)
        self._face_overlay = outcome.overlay_jpeg or self._face_overlay
        return replace(outcome, overlay_jpeg=self._face_overlay, memory=None)

    def _load(self) -> bytes:
        stored: bytes = self._database.get(self._key) or b""
        # The analysis process reports damage.
        with contextlib.suppress(ValueError, KeyError, TypeError):
            if (found := json.loads(stored)["format"]) > _FORMAT:
                message = "%s: its memory has format %s and needs a newer drawpoint; it is left as"
                log.error(f"{message} it is, and faces are counted afresh", self._camera, found)
                self._may_store = False
                return b""
        return stored
