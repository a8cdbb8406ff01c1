"""The newest picture of each draw point. The broker retains them, so memory will do."""

import zlib

from edge.console.letters import Key

_MAX_BYTES = 200_000_000


class Pictures:
    def __init__(self) -> None:
        self._kept: dict[Key, tuple[bytes, int]] = {}
        self._bytes = 0

    def put(self, key: Key, jpeg: bytes | None) -> None:
        """Past the bound, those that were renewed longest ago go."""
        if key in self._kept:
            self._bytes -= len(self._kept.pop(key)[0])
        if jpeg:
            self._kept[key] = jpeg, zlib.crc32(jpeg)
            self._bytes += len(jpeg)
        while self._bytes > _MAX_BYTES:
            self.put(next(iter(self._kept)), None)

    def jpeg(self, key: Key) -> bytes | None:
        return self._kept[key][0] if key in self._kept else None

    def tag(self, key: Key) -> int | None:
        """Changes with the picture."""
        return self._kept[key][1] if key in self._kept else None
