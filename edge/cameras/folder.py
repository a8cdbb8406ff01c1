"""A drop folder: every picture that appears in it, once, oldest first. Nothing in it is changed.

It is polled, since network shares send no change events. An idle poll costs a few `stat` calls
whatever the folder holds.
"""

import os
import stat
import time
from collections import OrderedDict, deque
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote

from edge.cameras.settings import OUTSIDE_FOLDERS, SourceSettings
from edge.cameras.source import Frame, IsDone, SourceError
from edge.errors import ImageError
from edge.images import IMAGE_SUFFIXES, is_finished, read_file, shown_name

_SETTLE_S = 0.3
# TIFF, BMP and WebP have no end mark, and a file server may set a file's full size first.
_SETTLE_WITHOUT_END_MARK_S = 3.0
# A second change within one tick of the file system's clock leaves the folder's time as it was.
_CLOCK_TICK_S = 2.0
# Overwriting a file does not touch its folder. Only a sweep of every file finds that.
_SWEEP_CPU_SHARE = 0.0003
_RETRY_UNREADABLE_S = 60.0
_BATCH = 256
_SUFFIXES = tuple(IMAGE_SUFFIXES)


class _Version(NamedTuple):
    mtime_ns: int
    size: int


@dataclass
class _Waiting:
    version: _Version
    since_s: float
    settle_s: float = _SETTLE_S
    reported: bool = False


def is_picture_name(name: str) -> bool:
    """Hidden files are other programs' temporary copies and metadata."""
    return name.lower().endswith(_SUFFIXES) and not name.startswith(".")


def newest_picture(settings: SourceSettings) -> bytes | None:
    """Whether or not it has been measured. Raises ImageError."""
    try:
        folder = Path(settings.source)
        files = [p for p in folder.iterdir() if is_picture_name(p.name) and p.is_file()]
        newest = sorted((path.stat().st_mtime, path) for path in files)[-2:]
    except OSError as error:
        raise ImageError(f"cannot read the folder {settings.label}: {error.strerror}") from None
    # The very newest may still be being written.
    settled = [path for written_s, path in newest if time.time() - written_s > settings.timeout_s]
    return _read(settled[-1] if settled else newest[0][1], settings) if newest else None


def _read(path: Path, settings: SourceSettings) -> bytes:
    if not settings.may_read(path):
        raise ImageError(OUTSIDE_FOLDERS)
    return read_file(path)


class FolderSource:
    paced = False

    def __init__(self, settings: SourceSettings, is_done: IsDone) -> None:
        self._folder = Path(settings.source)
        self._settings = settings
        self._timeout_s = settings.timeout_s
        self._is_done = is_done
        self._inodes: dict[str, int] = {}
        self._versions: dict[str, _Version] = {}
        self._waiting: OrderedDict[str, _Waiting] = OrderedDict()
        self._recent: deque[str] = deque(maxlen=4)
        self._folder_stamp: tuple[int, int] | None = None
        self._next_listing_s = self._next_sweep_s = 0.0

    def grab(self) -> Frame | None:
        if not self._settings.may_read(self._folder):
            raise SourceError(f"{self._folder}: {OUTSIDE_FOLDERS}")
        try:
            self._look()
        except OSError as error:
            self._folder_stamp = None
            raise SourceError(f"cannot read the folder {self._folder}: {error.strerror}") from None
        now_s = time.monotonic()
        while due := list(islice(self._due(now_s), _BATCH)):
            for name in due:
                if frame := self._take(name):
                    return frame
        return None

    def close(self) -> None:
        """Nothing is held open."""

    def _due(self, now_s: float) -> Iterator[str]:
        return (name for name, w in self._waiting.items() if now_s >= w.since_s + w.settle_s)

    def _look(self) -> None:
        now_s, started_cpu_s = time.monotonic(), time.thread_time()
        status = self._folder.stat()
        stamp = (status.st_ino, status.st_ctime_ns)
        changed, sweep = stamp != self._folder_stamp, now_s >= self._next_sweep_s
        if changed or sweep or now_s >= self._next_listing_s:
            self._list(sweep)
            self._folder_stamp = stamp
            self._next_listing_s = now_s + _CLOCK_TICK_S if changed else float("inf")
        if sweep:
            cost_s = time.thread_time() - started_cpu_s
            self._next_sweep_s = now_s + max(_CLOCK_TICK_S, cost_s / _SWEEP_CPU_SHARE)
        # The likeliest to change in place: a camera's one snapshot, an upload that resumes.
        self._notice(set(self._recent))

    def _list(self, sweep: bool) -> None:
        with os.scandir(self._folder) as entries:
            inodes = {e.name: e.inode() for e in entries if is_picture_name(e.name)}
        for name in self._versions.keys() - inodes.keys():
            del self._versions[name]
        self._notice(
            {
                name
                for name, inode in inodes.items()
                if sweep or self._inodes.get(name) != inode or name not in self._versions
            }
        )
        self._inodes = inodes

    def _notice(self, names: set[str]) -> None:
        """Queue those of these files that are new or have changed."""
        found = [(self._version(name), name) for name in names]
        for version, name in sorted((v, n) for v, n in found if v and v != self._versions.get(n)):
            if not self._is_done(_identity(name, version)):
                self._waiting[name] = _Waiting(version, time.monotonic())
            self._versions[name] = version

    def _version(self, name: str) -> _Version | None:
        try:
            status = os.stat(f"{self._folder}/{name}")  # noqa: PTH116 (a Path costs thrice as much)
        except OSError:
            return None
        return (
            _Version(status.st_mtime_ns, status.st_size) if stat.S_ISREG(status.st_mode) else None
        )

    def _take(self, name: str) -> Frame | None:
        """The file's frame, or None after dropping the file or making it wait longer."""
        waiting = self._waiting[name]
        shown = shown_name(name)
        identity = _identity(name, waiting.version)
        data, failure = b"", None
        try:
            data = _read(self._folder / name, self._settings)
        except ImageError as error:
            failure = str(error)
        if self._version(name) != waiting.version:
            del self._waiting[name]
            self._versions.pop(name, None)
            self._notice({name})
            return None

        self._recent.append(name)
        waits_s = {True: _SETTLE_S, None: _SETTLE_WITHOUT_END_MARK_S, False: self._timeout_s}
        settle_s = waits_s[is_finished(data)]
        if waiting.settle_s < settle_s:
            waiting.settle_s = settle_s
        elif failure is None:
            del self._waiting[name]
            written_s = min(max(waiting.version.mtime_ns / 1e9, 0), time.time())
            return Frame(data, datetime.fromtimestamp(written_s, UTC), shown, identity)
        else:
            # Reported once, under an identity of its own, and measured when it can be read.
            waiting.settle_s = time.monotonic() - waiting.since_s + _RETRY_UNREADABLE_S
            if not waiting.reported and not self._is_done(f"{identity}/unread"):
                waiting.reported = True
                raise SourceError(failure, file=shown, identity=f"{identity}/unread")
        return None


def _identity(name: str, version: _Version) -> str:
    # No inode: those change when a share is mounted again or a disk is replaced.
    return f"{quote(os.fsencode(name))}/{version.size}/{version.mtime_ns}"
