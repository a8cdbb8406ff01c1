"""Speaking to systemd: notifications, and log lines fit for the journal."""

import contextlib
import logging
import os
import re
import socket
import sys

_PRIORITIES = {logging.DEBUG: 7, logging.INFO: 6, logging.WARNING: 4}
_ERROR_PRIORITY = 3


def notify(*lines: str) -> None:
    """Does nothing outside a `Type=notify` unit."""
    if address := os.environ.get("NOTIFY_SOCKET"):
        with (
            contextlib.suppress(OSError),
            socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel,
        ):
            # Its queue can be full while the box boots, and READY is said only once.
            channel.settimeout(1)
            message = "\n".join(printable(line) for line in lines)
            channel.connect(re.sub("^@", "\0", address))
            channel.send(message.encode())


def watchdog_period_s() -> float:
    """How often to report progress: well within `WatchdogSec`, and at least once a second."""
    return min(1, int(os.environ.get("WATCHDOG_USEC") or 0) / 3e6 or 1)


def printable(text: str) -> str:
    """A file's name must not forge a log line or steer a terminal."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


class _Formatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        lines = [record.getMessage()]
        if record.exc_info:
            lines += self.formatException(record.exc_info).splitlines()
        if "JOURNAL_STREAM" in os.environ and not sys.stderr.isatty():
            start = f"<{_PRIORITIES.get(record.levelno, _ERROR_PRIORITY)}>"
        else:
            start = f"{self.formatTime(record, '%Y-%m-%d %H:%M:%S')} {record.levelname:<7} "
        return "\n".join(start + printable(line) for line in lines)


def start_logging() -> None:
    """Changes of state only or, for someone at a terminal, every frame."""
    handler = logging.StreamHandler()
    handler.setFormatter(_Formatter())
    logging.basicConfig(handlers=[handler])
    logging.getLogger("edge").setLevel(logging.DEBUG if sys.stderr.isatty() else logging.INFO)
