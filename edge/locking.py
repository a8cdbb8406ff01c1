"""One process to a state folder."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from edge.errors import ConfigError


@contextmanager
def locked(state_dir: Path, part: str = "") -> Iterator[None]:
    """Make the folder, or a private `part` of it, and hold its lock."""
    folder = state_dir / part
    try:
        state_dir.mkdir(mode=0o750, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        lock = (folder / "lock").open("a")
    except OSError as error:
        raise ConfigError(f"cannot use the state_dir {folder}: {error.strerror}") from None
    with lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise ConfigError(
                f"another {part or 'drawpoint'} is already running on the state_dir {state_dir}"
            ) from None
        yield
