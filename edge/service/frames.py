"""Recent frames, as `frames/<camera>/<seq>.jpg`, within a quota. The oldest go first."""

import contextlib
import logging
import shutil
from collections import deque
from pathlib import Path

from edge.errors import DrawpointError

log = logging.getLogger(__name__)

MIN_FREE_BYTES = 200_000_000
"""Frames give way to keep this much free, since summaries matter more."""
_MAX_FILES = 50_000


class FrameStore:
    def __init__(self, state_dir: Path, quota_mb: float) -> None:
        self.quota_mb = quota_mb
        self._state_dir = state_dir
        self._folder = state_dir / "frames"
        found = (
            (int(path.stem), path.parent.name, path.stat().st_size)
            for path in self._folder.glob(f"*/{'[0-9]' * 12}.jpg")
        )
        self._files = deque(sorted(found))
        self.used_bytes = sum(size for _, _, size in self._files)
        self.prune()

    def free_bytes(self) -> int:
        try:
            return shutil.disk_usage(self._state_dir).free
        except OSError:
            return 0

    def keep(self, camera: str, seq: int, jpeg: bytes) -> None:
        if len(jpeg) > self.quota_mb * 1e6 or not self.prune(room_for_bytes=len(jpeg)):
            return
        path = self._path(camera, seq)
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(jpeg)
        except OSError as error:
            log.debug("cannot keep a frame: %s", error)
            with contextlib.suppress(OSError):
                path.unlink()
            return
        self._files.append((seq, camera, len(jpeg)))
        self.used_bytes += len(jpeg)

    def newest(self, camera: str) -> bytes:
        """Raises DrawpointError if there is none."""
        for seq, owner, _ in reversed(self._files):
            if owner == camera:
                with contextlib.suppress(OSError):
                    return self._path(camera, seq).read_bytes()
        raise DrawpointError("no frame of this camera is kept")

    def prune(self, room_for_bytes: int = 0) -> bool:
        """Whether that much room could be made."""
        while (
            self.used_bytes + room_for_bytes > self.quota_mb * 1e6
            or len(self._files) >= _MAX_FILES
            or self.free_bytes() - room_for_bytes < MIN_FREE_BYTES
        ):
            if not self._files:
                return False
            seq, camera, size = self._files.popleft()
            self.used_bytes -= size
            with contextlib.suppress(OSError):
                self._path(camera, seq).unlink()
        return True

    def _path(self, camera: str, seq: int) -> Path:
        return self._folder / camera / f"{seq:012d}.jpg"
