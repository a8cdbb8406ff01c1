"""Who may sign in, who is signed in, and how often anyone may try."""

import contextlib
import hashlib
import hmac
import secrets
import sqlite3
import time
import unicodedata
from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from edge.console.database import open_database
from edge.errors import DrawpointError

SESSION_S = 30 * 86400
MIN_PASSWORD_LENGTH = 10
MAX_LENGTH = 200

_FORMAT = 1
_SCHEMA = """
CREATE TABLE users (name TEXT PRIMARY KEY COLLATE NOCASE, salt BLOB, hash BLOB);
CREATE TABLE sessions (digest BLOB PRIMARY KEY, name TEXT COLLATE NOCASE, started_s REAL);
"""
_TRIES_WINDOW_S = 60
_TRIES_EACH = 5
_TRIES_IN_ALL = 60


class Session(NamedTuple):
    name: str
    started_s: float


class Logins:
    """Each call opens the file anew, so a password set meanwhile counts at once."""

    def __init__(self, state_dir: Path) -> None:
        self._path = state_dir / "console" / "logins.db"

    def names(self) -> list[str]:
        with self._open() as sqlite:
            return [name for (name,) in sqlite.execute("SELECT name FROM users ORDER BY 1")]

    def set_password(self, name: str, password: str) -> None:
        """Ends that user's sessions."""
        if not (name.isprintable() and 0 < len(name) <= MAX_LENGTH and name == name.strip()):
            raise DrawpointError(f"a name has 1 to {MAX_LENGTH} printable characters")
        if not MIN_PASSWORD_LENGTH <= len(password) <= MAX_LENGTH:
            raise DrawpointError(f"a password has {MIN_PASSWORD_LENGTH} to {MAX_LENGTH} characters")
        salt = secrets.token_bytes(16)
        user = name, salt, _hash(password, salt)
        with self._open() as sqlite:
            sqlite.execute("REPLACE INTO users VALUES (?, ?, ?)", user)
            sqlite.execute("DELETE FROM sessions WHERE name = ?", [name])

    def remove(self, name: str) -> None:
        with self._open() as sqlite:
            sqlite.execute("DELETE FROM sessions WHERE name = ?", [name])
            if not sqlite.execute("DELETE FROM users WHERE name = ?", [name]).rowcount:
                raise DrawpointError(f"there is no login {name!r}")

    def sign_in(self, name: str, password: str) -> str | None:
        """A session's token. An unknown name takes as long as a wrong password."""
        with self._open() as sqlite:
            user = sqlite.execute("SELECT * FROM users WHERE name = ?", [name.strip()]).fetchone()
            name, salt, expected = user or ("", b"", b"")
            if not hmac.compare_digest(_hash(password, salt), expected):
                return None
            token, now_s = secrets.token_urlsafe(32), time.time()
            sqlite.execute("DELETE FROM sessions WHERE started_s < ?", [now_s - SESSION_S])
            sqlite.execute("INSERT INTO sessions VALUES (?, ?, ?)", (_digest(token), name, now_s))
        return token

    def session(self, token: str) -> Session | None:
        with self._open() as sqlite:
            found = sqlite.execute(
                "SELECT name, started_s FROM sessions WHERE digest = ? AND started_s > ?",
                (_digest(token), time.time() - SESSION_S),
            ).fetchone()
        return Session(*found) if found else None

    def sign_out(self, token: str) -> None:
        with self._open() as sqlite:
            sqlite.execute("DELETE FROM sessions WHERE digest = ?", [_digest(token)])

    @contextlib.contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        sqlite = open_database(self._path, _FORMAT, _SCHEMA, write_ahead=False)
        with contextlib.closing(sqlite), sqlite:
            yield sqlite


class Tries:
    """Bounds the guesses of each address, and of all together."""

    def __init__(self) -> None:
        self._recent: deque[tuple[float, str]] = deque()

    def allow(self, address: str, now_s: float) -> bool:
        while self._recent and self._recent[0][0] < now_s - _TRIES_WINDOW_S:
            self._recent.popleft()
        own = sum(who == address for _, who in self._recent)
        if own >= _TRIES_EACH or len(self._recent) >= _TRIES_IN_ALL:
            return False
        self._recent.append((now_s, address))
        return True

    def refund(self, address: str) -> None:
        """For a try that succeeded."""
        own = [attempt for attempt in self._recent if attempt[1] == address]
        if own:
            self._recent.remove(own[-1])


def _hash(password: str, salt: bytes) -> bytes:
    typed = unicodedata.normalize("NFKC", password).encode(errors="replace")
    return hashlib.scrypt(typed, salt=salt, n=2**14, r=8, p=5)


def _digest(token: str) -> bytes:
    return hashlib.sha256(token.encode(errors="replace")).digest()
