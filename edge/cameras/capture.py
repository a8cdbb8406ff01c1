"""The process that fetches one frame.

It reads a `Request` as JSON and writes one line of JSON, then the frame's bytes. It starts once
per frame, so it imports as little as it can.
"""

import importlib
import json
import math
import signal
import sys
from dataclasses import dataclass, field

from edge.errors import ImageError


@dataclass(frozen=True)
class Request:
    kind: str
    source: str = field(repr=False)
    user: str | None
    password: str = field(repr=False)
    timeout_s: float
    ca_file: str | None
    verify_tls: bool
    elapsed_s: float
    """Since the source was opened: where a video file stands."""

    @property
    def timed_out(self) -> str:
        return f"timed out: no frame within {self.timeout_s:g} s"

    @property
    def refused(self) -> str:
        if self.user is None:
            return "login refused: the camera wants a user and a password"
        return "login refused: check the user and the password"


@dataclass(frozen=True)
class Capture:
    data: bytes
    captured_at_s: float
    layout: tuple[int, int, int, int] | None = None
    """For BGR pixels: height, width, bytes per row, quarter turns to the left. None for a file."""


def main() -> None:
    request = Request(**json.load(sys.stdin))
    # Ends this process if its parent is killed before it can enforce the deadline.
    signal.alarm(math.ceil(request.timeout_s) + 5)
    # Where it finds click, httpx loads its own command line, which doubles the cost of a frame.
    sys.modules["click"] = None  # type: ignore[assignment]
    try:
        capture = importlib.import_module(f"edge.cameras.{request.kind}").fetch(request)
    except Exception as error:
        # Libraries put the address, password included, into their messages.
        cause = str(error) if isinstance(error, ImageError) else f"failed ({type(error).__name__})"
        print(json.dumps({"error": cause, "login_refused": cause == request.refused}))
    else:
        reply = {"captured_at_s": capture.captured_at_s, "layout": capture.layout}
        print(json.dumps(reply), flush=True)
        sys.stdout.buffer.write(capture.data)


if __name__ == "__main__":
    main()
