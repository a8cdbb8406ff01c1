"""Opens the console's SQLite files."""

import sqlite3
from pathlib import Path

from edge.errors import DrawpointError


def open_database(
    path: Path, version: int, schema: str, *, write_ahead: bool
) -> sqlite3.Connection:
    """Made if it is missing, readable by its owner only. Raises DrawpointError."""
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(0o600)
    sqlite = sqlite3.connect(path, timeout=2)
    try:
        found = sqlite.execute("PRAGMA user_version").fetchone()[0]
        if found <= version:
            if write_ahead:
                sqlite.execute("PRAGMA journal_mode = WAL")
                sqlite.execute("PRAGMA journal_size_limit = 16000000")
            if found < version:
                sqlite.executescript(f"BEGIN; {schema} PRAGMA user_version = {version}; COMMIT;")
            return sqlite
        cause = f"it has format {found} and needs a newer drawpoint; this one reads {version}"
    except sqlite3.DatabaseError as error:
        cause = f"{error}; if it is damaged, move it away and the console starts a new one"
    sqlite.close()
    raise DrawpointError(f"cannot use {path}: {cause}")
