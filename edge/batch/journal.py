"""The finished pictures of a run, kept until it ends, so that the same command can resume it."""

import hashlib
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from pydantic import ValidationError

from edge.batch.work import Request, Result, Task

_KEPT_S = 30 * 86400


class Journal:
    """One line for each picture: a digest of its task, and its result."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._offsets: dict[bytes, int] = {}
        file.seek(0)
        while line := file.readline():
            self._offsets[line.partition(b" ")[0]] = file.tell() - len(line)

    def find(self, key: bytes) -> Result | None:
        if key in self._offsets:
            self._file.seek(self._offsets[key])
            with suppress(ValidationError):  # a line that a kill cut short
                return Result.model_validate_json(self._file.readline().partition(b" ")[2])
        return None

    def add(self, key: bytes, result: Result) -> None:
        self._file.write(b"\n" + key + b" " + result.model_dump_json().encode())
        self._file.flush()


def task_key(task: Task, content: bytes) -> bytes:
    return hashlib.sha256(ascii(task).encode() + content).hexdigest().encode()


@contextmanager
def open_journal(request: Request, pictures: list[Path]) -> Iterator[Journal]:
    asked = {**vars(request), "model": request.model.name, "from": (Path.cwd(), pictures[0])}
    name = hashlib.sha256(ascii(asked).encode()).hexdigest()
    try:
        path = _folder() / name
        file = path.open("a+b")
    except (OSError, RuntimeError):
        # An account without a home can still measure. It only cannot resume.
        with Path(os.devnull).open("a+b") as nowhere:
            yield Journal(nowhere)
        return
    with file:
        yield Journal(file)
    path.unlink(missing_ok=True)


def _folder() -> Path:
    folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "drawpoint/runs"
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for path in folder.iterdir():
        with suppress(FileNotFoundError):  # another run has just ended
            if time.time() - path.stat().st_mtime > _KEPT_S:
                path.unlink()
    return folder
