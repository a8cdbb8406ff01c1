"""The node's SQLite database: commits that survive a power cut, and recovery from damage."""

import contextlib
import itertools
import logging
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from edge.errors import DrawpointError

log = logging.getLogger(__name__)

FORMAT = 1
_TABLES = {
    "state": "(key TEXT PRIMARY KEY, value) WITHOUT ROWID",
    "retained": "(topic TEXT PRIMARY KEY, payload BLOB NOT NULL)",
    "done_files": "(digest BLOB PRIMARY KEY) WITHOUT ROWID",
    "outbox": "(id INTEGER PRIMARY KEY, seq INTEGER UNIQUE, sent INTEGER NOT NULL,"
    " topic TEXT NOT NULL, payload BLOB NOT NULL)",
}
DEPTH = "SELECT count(*) FROM outbox WHERE sent = 0"
ADD_TO_DROPPED = (
    "INSERT INTO state VALUES ('dropped', ?1) ON CONFLICT (key) DO UPDATE SET value = value + ?1"
)
_SIDE_FILES = ("-wal", "-shm")


class StorageError(DrawpointError):
    """Nothing was changed, and the same call may succeed later."""


class Database:
    """Safe to share between threads. A damaged file is set aside and its readable rows kept."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._lock = threading.RLock()
        self._sqlite: sqlite3.Connection | None = None
        with self.transaction():
            pass

    def close(self) -> None:
        with self._lock:
            if self._sqlite:
                self._sqlite.close()
                self._sqlite = None

    def damaged_copies(self) -> list[str]:
        return sorted(path.name for path in self._path.parent.glob("damaged-*"))

    @contextlib.contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All or nothing, and on disk when the block ends. Raises StorageError."""
        with self._lock:
            try:
                self._sqlite = self._sqlite or self._open()
                with self._sqlite:
                    yield self._sqlite
            except (sqlite3.DatabaseError, OSError) as error:
                if _is_damage(error):
                    self.close()
                    with contextlib.suppress(sqlite3.DatabaseError, OSError):
                        self._rebuild(error)
                raise StorageError(f"cannot use {self._path}: {error}") from None

    def query(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        """Raises StorageError, but not for damage that a rebuild cured."""
        with contextlib.suppress(StorageError), self.transaction() as sqlite:
            return sqlite.execute(sql, values).fetchall()
        with self.transaction() as sqlite:
            return sqlite.execute(sql, values).fetchall()

    def get(self, key: str) -> Any:
        """The number, text or bytes that `put` stored, or None."""
        rows = self.query("SELECT value FROM state WHERE key = ?", [key])
        return rows[0][0] if rows else None

    def put(self, key: str, value: float | str | bytes) -> None:
        with self.transaction() as sqlite:
            sqlite.execute("REPLACE INTO state VALUES (?, ?)", (key, value))

    def _open(self) -> sqlite3.Connection:
        try:
            return _connect(self._path)
        except sqlite3.DatabaseError as error:
            if not _is_damage(error):
                raise
            self._rebuild(error)
        return _connect(self._path)

    def _rebuild(self, cause: Exception) -> None:
        fresh = self._path.with_suffix(".new")
        _remove(fresh)
        try:
            _salvage(self._path, fresh)
        except sqlite3.DatabaseError:
            _remove(fresh)
            raise
        folders = (self._path.with_name(f"damaged-{n}") for n in itertools.count(1))
        aside = next(folder for folder in folders if not folder.exists())
        aside.mkdir()
        for suffix in _SIDE_FILES:
            with contextlib.suppress(FileNotFoundError):
                Path(f"{self._path}{suffix}").rename(aside / f"{self._path.name}{suffix}")
        # A link first, so that a power cut never leaves the folder without a database.
        (aside / self._path.name).hardlink_to(self._path)
        fresh.replace(self._path)
        log.error("the database was damaged (%s); set aside in %s and rebuilt", cause, aside)


def _is_damage(error: Exception) -> bool:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or any(
        sign in str(error) for sign in ("unsupported file format", "Could not decode")
    )


def _connect(path: Path) -> sqlite3.Connection:
    sqlite = sqlite3.connect(path, timeout=1, check_same_thread=False)
    try:
        found = sqlite.execute("PRAGMA user_version").fetchone()[0]
        if found > FORMAT:
            raise StorageError(
                f"{path} has format {found} and needs a newer drawpoint; this one reads {FORMAT}"
            )
        sqlite.execute("PRAGMA journal_mode = WAL")
        sqlite.execute("PRAGMA synchronous = FULL")
        sqlite.execute("PRAGMA cell_size_check = ON")
        if found < FORMAT:
            tables = "".join(f"CREATE TABLE {name} {columns};" for name, columns in _TABLES.items())
            sqlite.executescript(
                f"BEGIN; {tables} CREATE INDEX unsent ON outbox (id, topic) WHERE sent = 0;"
                f"PRAGMA user_version = {FORMAT}; COMMIT;"
            )
    except BaseException:
        sqlite.close()
        raise
    return sqlite


def _remove(path: Path) -> None:
    for suffix in ("", *_SIDE_FILES):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def _salvage(damaged: Path, fresh: Path) -> None:
    with (
        contextlib.closing(_connect(fresh)) as target,
        contextlib.closing(sqlite3.connect(damaged)) as source,
    ):
        for table in _TABLES:
            for row in _readable_rows(source, table):
                marks = ",".join("?" * len(row))
                with contextlib.suppress(sqlite3.IntegrityError):
                    target.execute(f"INSERT INTO {table} VALUES ({marks})", row)
        with contextlib.suppress(sqlite3.DatabaseError):
            lost = source.execute(DEPTH).fetchone()[0] - target.execute(DEPTH).fetchone()[0]
            target.execute(ADD_TO_DROPPED, [max(0, lost)])
        target.commit()
        # Closing would hide a failure to move the rows out of the log, which is not renamed.
        target.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def _readable_rows(source: sqlite3.Connection, table: str) -> Iterator[Any]:
    """A table from both ends up to the damage, and the outbox also between damaged pages."""
    try:
        # Lets SQLite read a file that is shorter than its header says.
        source.execute("PRAGMA writable_schema = ON")
        yield from source.execute(f"SELECT * FROM {table}")
        return
    except sqlite3.DatabaseError:
        pass
    with contextlib.suppress(sqlite3.DatabaseError):
        yield from source.execute(f"SELECT * FROM {table} ORDER BY 1 DESC")
    if table == "outbox":
        with contextlib.suppress(sqlite3.DatabaseError):
            for (row_id,) in source.execute("SELECT id FROM outbox WHERE sent = 0"):
                with contextlib.suppress(sqlite3.DatabaseError):
                    yield from source.execute("SELECT * FROM outbox WHERE id = ?", [row_id])
