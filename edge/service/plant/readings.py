"""What holds for each camera right now. Sparkplug and Prometheus both report from this."""

import contextlib
import time
from dataclasses import dataclass
from typing import TYPE_CHECKING

from edge.messages.alarm import Alarm
from edge.messages.summary import State, Summary
from edge.mqtt.database import StorageError
from edge.service import alarms

if TYPE_CHECKING:
    from edge.service.camera import Camera
    from edge.service.node import Node

_INTERVALS_UNTIL_STALE = 3


@dataclass(frozen=True)
class Reading:
    summary: Summary | None = None
    """The last frame's. None before the first, and once it is too old to stand for the present."""
    lost: bool = False
    """The source cannot be reached."""
    raised: frozenset[str] | None = frozenset()
    """The names of its raised alarms, or None if they are not known."""

    @property
    def state(self) -> str:
        return self.summary.state if self.summary else "waiting"

    @property
    def repeat(self) -> bool | None:
        """False only for a new sample. None if the frame gave no result."""
        summary = self.summary
        if summary and (summary.state == State.MEASURED or summary.fines_share is not None):
            return bool(summary.repeat)
        return None

    def is_extrapolated(self, point: str) -> bool | None:
        """Whether a size is an estimate and was not seen. None if there is no size."""
        if not (self.summary and self.summary.size_mm):
            return None
        cut = point == "top" and bool(self.summary.top_cut)
        return cut or point in (self.summary.extrapolated or [])

    def is_raised(self, alarm: str) -> bool | None:
        return None if self.raised is None else alarm in self.raised


def read_cameras(node: "Node") -> dict[str, Reading]:
    known: dict[str, dict[str, Alarm]] = {}
    # Summaries that the disk does not take have not been judged.
    if not node.recorder.problem:
        with contextlib.suppress(StorageError):
            known = alarms.current(node)
    return {
        name: _read(camera, known.get(name), node.config.budget_s)
        for name, camera in node.cameras.items()
    }


def _read(camera: "Camera", own: dict[str, Alarm] | None, budget_s: float) -> Reading:
    raised = None if own is None else frozenset(name for name in own if own[name].raised)
    last = camera.last
    # One unreadable file is no lost camera.
    if last and last.state == State.NO_IMAGE and not last.file:
        return Reading(last, True, raised)
    lifetime_s = _INTERVALS_UNTIL_STALE * camera.settings.interval_s + budget_s
    stale = camera.hangs or time.monotonic() - camera.last_at_s > lifetime_s
    return Reading(None if stale else last, camera.hangs, raised)
