"""Network, USB and video sources. Each frame is fetched by a process of its own.

That costs a tenth of a second, and buys frames that are never stale, no memory held between
them, and a deadline that holds even when a driver, a decoder or a name lookup hangs.
"""

import contextlib
import json
import subprocess
import sys
import threading
import time
from dataclasses import asdict
from datetime import UTC, datetime

import numpy as np

from edge.cameras.capture import Request
from edge.cameras.settings import OUTSIDE_FOLDERS, SourceSettings
from edge.cameras.source import Frame, SourceError
from edge.errors import ConfigError

_START_UP_S = 1.0


class IsolatedSource:
    paced = True

    def __init__(self, settings: SourceSettings) -> None:
        self._settings = settings
        self._opened_s = time.monotonic()
        self._lock = threading.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False

    def grab(self) -> Frame:
        try:
            output = self._capture(self._request())
        except (ConfigError, OSError) as error:
            raise self._error(str(error)) from None
        end = output.index(b"\n")
        reply, body = json.loads(output[:end]), memoryview(output)[end + 1 :]
        if "error" in reply:
            raise self._error(reply["error"], reply["login_refused"])
        captured_at = datetime.fromtimestamp(reply["captured_at_s"], UTC)
        if reply["layout"] is None:
            return Frame(bytes(body), captured_at)
        height, width, row_bytes, quarter_turns = reply["layout"]
        rows = np.ndarray((height, width, 3), np.uint8, body, strides=(row_bytes, 3, 1))
        return Frame(np.rot90(rows, quarter_turns).copy(), captured_at)

    def close(self) -> None:
        with self._lock:
            self._closed = True
            if self._process is not None:
                self._process.kill()

    def _request(self) -> Request:
        settings = self._settings
        if not settings.may_read(settings.source):
            raise ConfigError(OUTSIDE_FOLDERS)
        return Request(
            kind=settings.kind,
            source=settings.source,
            user=settings.user,
            password=settings.read_password() or "",
            timeout_s=settings.timeout_s,
            ca_file=None if settings.ca_file is None else str(settings.ca_file),
            verify_tls=settings.verify_tls,
            elapsed_s=time.monotonic() - self._opened_s,
        )

    def _capture(self, request: Request) -> bytes:
        with self._lock:
            if self._closed:
                raise self._error("the source is closed")
            if self._process is not None and self._process.poll() is None:
                raise self._error("the last capture is stuck in a driver; reconnect the device")
            # The request goes through a pipe, since any user can read a command line. Errors go
            # nowhere, since FFmpeg's hold the password.
            process = self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "edge.cameras.capture"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        try:
            output, _ = process.communicate(
                json.dumps(asdict(request)).encode(), request.timeout_s + _START_UP_S
            )
        except subprocess.TimeoutExpired:
            process.kill()
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=_START_UP_S)
            raise self._error(request.timed_out) from None
        if process.returncode:
            raise self._error(f"the capture process ended with status {process.returncode}")
        return output

    def _error(self, cause: str, login_refused: bool = False) -> SourceError:
        return SourceError(f"{self._settings.label}: {cause}", login_refused=login_refused)
