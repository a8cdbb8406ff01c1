"""The state of the wall clock. It only stamps messages: nothing is scheduled or ordered by it."""

import ctypes
import logging
import time

log = logging.getLogger(__name__)

_MIN_STEP_S = 2
_TIME_ERROR = 5


def is_synchronized() -> bool | None:
    """None where the kernel may not be asked."""
    # A zeroed `struct timex` changes nothing and only reads.
    state: int = ctypes.CDLL(None).adjtimex(ctypes.create_string_buffer(512))
    return None if state < 0 else state != _TIME_ERROR


class StepWatch:
    def __init__(self, last_seen_s: float) -> None:
        """`last_seen_s` is a wall time from before this start: a box may boot in the past."""
        self.last_step_s: float | None = None
        self._offset_s = time.time() - time.monotonic()
        self._note(min(0, time.time() - last_seen_s))

    def look(self) -> None:
        before_s, self._offset_s = self._offset_s, time.time() - time.monotonic()
        self._note(self._offset_s - before_s)

    def _note(self, step_s: float) -> None:
        if abs(step_s) >= _MIN_STEP_S:
            log.warning("the clock jumped by %+.0f s; seq still gives the true order", step_s)
            self.last_step_s = round(step_s, 1)
