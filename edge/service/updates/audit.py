"""`audit.jsonl` in the state folder: one line for each attempt to change the config."""

import contextlib
import json
import logging
import os
import time
from pathlib import Path

from edge.messages.config import Attempt

log = logging.getLogger(__name__)

_MAX_BYTES = 10_000_000
_TAIL_BYTES = 200_000
_MAX_CHANGES = 100
_MAX_CHANGE_LENGTH = 300


class Allowance:
    """A burst, then one at a time."""

    def __init__(self, burst: int, one_every_s: float) -> None:
        self._burst, self._one_every_s = burst, one_every_s
        self._left, self._at_s = float(burst), time.monotonic()

    def take(self) -> bool:
        now_s = time.monotonic()
        self._left = min(self._burst, self._left + (now_s - self._at_s) / self._one_every_s)
        self._at_s = now_s
        allowed = self._left >= 1
        self._left -= allowed
        return allowed


class Audit:
    def __init__(self, state_dir: Path) -> None:
        self.unlisted = 0
        """Refusals in a flood. The next line gives their count."""
        self._path = state_dir / "audit.jsonl"

    def add(self, attempt: Attempt, changes: list[str]) -> None:
        entry = attempt.model_dump(mode="json", by_alias=True)
        entry["changes"] = [change[:_MAX_CHANGE_LENGTH] for change in changes[:_MAX_CHANGES]]
        entry["unlisted_refusals"] = self.unlisted
        try:
            if self._path.exists() and self._path.stat().st_size > _MAX_BYTES:
                self._path.replace(self._path.with_suffix(".1.jsonl"))
            # A power cut may have left half a line.
            start = b"" if self._tail(1) in (b"", b"\n") else b"\n"
            with self._path.open("ab") as file:
                file.write(start + json.dumps(entry).encode() + b"\n")
                file.flush()
                os.fsync(file.fileno())
            self.unlisted = 0
        except OSError as error:
            log.error("cannot write the audit log: %s", error.strerror)

    def lately_had(self, attempt: Attempt) -> bool:
        stamp = attempt.model_dump(mode="json")["at"].encode()
        lines = self._tail(_TAIL_BYTES).splitlines()
        return any(stamp in line and line.endswith(b"}") for line in lines)

    def _tail(self, size_bytes: int) -> bytes:
        with contextlib.suppress(OSError), self._path.open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - size_bytes))
            return file.read()
        return b""
