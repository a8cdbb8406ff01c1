"""The one interface behind which every kind of camera stands.

Deadlines are the source's job: `grab` returns or raises within about `timeout_s`, and what can
hang in native code runs in a child process that is killed then. Back-off is the caller's job: a
source tries once per `grab`, and after `login_refused` the caller should wait for long, since
cameras lock an account after a few failures.

Give each source a thread of its own. Only `close` may be called from another one.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from typing import Protocol

from edge.arrays import Image
from edge.errors import ImageError

IsDone = Callable[[str], bool]
"""Whether a summary has been committed for this `Frame.identity`. Called from within `grab`."""


@dataclass(frozen=True)
class Frame:
    picture: bytes | Image = field(repr=False)
    """An encoded file, not yet checked, or pixels. `analyze` takes either."""
    captured_at: datetime
    """In UTC. For a file it is the time of the last write, so it can be long ago."""
    file: str | None = None
    """Folders only: the file's name, always valid Unicode."""
    identity: str | None = None
    """Folders only: the same after a restart, and new when the file is overwritten."""


class SourceError(ImageError):
    """No frame could be had. The message is fit to publish as the reason of a `no_image`.

    With an `identity`, one file is at fault and not the source: commit it as done and go on
    without backing off.
    """

    def __init__(
        self,
        message: str,
        *,
        login_refused: bool = False,
        file: str | None = None,
        identity: str | None = None,
    ) -> None:
        super().__init__(message)
        self.login_refused = login_refused
        self.file = file
        self.identity = identity


class Source(Protocol):
    paced: bool
    """True: call `grab` once per interval. False (a folder): call it again as soon as there is
    room for a frame, and about half a second after it returned None."""

    def grab(self) -> Frame | None:
        """A fresh frame. None only if not `paced` and nothing is waiting. Raises SourceError.

        A file is handed out once in the life of a source, whether or not it is then marked done.
        """

    def close(self) -> None:
        """End a `grab` that is waiting for a camera, which then raises SourceError."""
