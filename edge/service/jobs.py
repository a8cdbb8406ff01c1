"""What passes between the service and its analysis process."""

import pickle
from dataclasses import dataclass

from edge.arrays import Image
from edge.messages.summary import State, Summary
from edge.sizing.view import View

LENGTH_BYTES = 8


@dataclass(frozen=True)
class History:
    """What is known of the camera. Only the analysis process reads `memory`."""

    memory: bytes
    live_step_s: float | None
    """The time since the last frame. None for a folder."""
    needs_overlay: bool
    """Outline even a repeat, because the face's overlay was lost in a restart."""


@dataclass(frozen=True)
class Measure:
    """Answered with an `Outcome`."""

    picture: bytes | Image
    view: View
    overlay_width_px: int
    keep_frame: bool
    history: History | None = None


@dataclass(frozen=True)
class Preview:
    """Answered with a `Snapshot`, or with an `Outcome` that says why not."""

    picture: bytes | Image


@dataclass(frozen=True)
class Outcome:
    summary: Summary
    overlay_jpeg: bytes | None = None
    frame_jpeg: bytes | None = None
    memory: bytes | None = None
    memory_matters: bool = False
    """True if `memory` has changed in a way that must survive a restart."""


def failed(reason: str, state: State = State.NO_IMAGE) -> Outcome:
    return Outcome(Summary(state=state, reason=reason))


def pack(value: object) -> list[bytes]:
    """A length, then a pickle. Both ends are this program, on a pipe that only they hold."""
    data = pickle.dumps(value, pickle.HIGHEST_PROTOCOL)
    return [len(data).to_bytes(LENGTH_BYTES), data]
