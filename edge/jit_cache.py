"""Keeps Numba's cache from ever stopping a start.

Left alone, Numba raises for good on a file that a power cut damaged, fails the import without a
writable folder, and fails a compilation that it cannot save to a full disk.
"""

import contextlib
import logging
import pickle
import sys
import zlib
from functools import cache
from pathlib import Path
from typing import Any

from numba.core import caching, dispatcher

log = logging.getLogger(__name__)


def guard_cache() -> None:
    """Call before the first kernel is defined."""
    dispatcher.FunctionCache = _open_cache  # type: ignore[attr-defined]


def _open_cache(function: Any) -> Any:
    try:
        return _ForgivingCache(function)
    except (RuntimeError, OSError):
        return caching.NullCache()


@cache
def _explain_the_wait() -> None:
    if sys.stderr and sys.stderr.isatty():
        print("Compiling kernels. This happens once, and can take half a minute.", file=sys.stderr)


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(4)


class _CheckedFiles(caching.IndexDataCacheFile):  # type: ignore[misc]
    """Damaged machine code would load, and then crash or compute nonsense."""

    def _dump(self, entry: Any) -> bytes:
        data: bytes = super()._dump(entry)
        return data + _checksum(data)

    def _load_data(self, name: str) -> Any:
        data = Path(self._data_path(name)).read_bytes()
        if _checksum(data[:-4]) != data[-4:]:
            raise ValueError("wrong checksum")
        return pickle.loads(data)


class _ForgivingCache(caching.FunctionCache):  # type: ignore[misc]
    def __init__(self, function: Any) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp()
        self._cache_file = _CheckedFiles(self.cache_path, self._impl.filename_base, stamp)

    def load_overload(self, signature: Any, context: Any) -> Any:
        try:
            if (compiled := super().load_overload(signature, context)) is None:
                _explain_the_wait()
            return compiled
        except Exception as error:  # Unpickling damaged bytes can raise anything.
            log.info("compiling %s again: its cache is damaged (%s)", self._py_func.__name__, error)
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # Without a saved copy the next start is slower, and that is all.
        with contextlib.suppress(Exception):
            super().save_overload(signature, compiled)
