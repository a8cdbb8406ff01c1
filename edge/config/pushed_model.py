"""How a config names a model that travels over MQTT. The config's signature covers its hash."""

import hashlib
import re
from pathlib import Path
from typing import NamedTuple, Self

CHUNK_BYTES = 64 * 1024
FOLDER = "models"


class PushedModel(NamedTuple):
    sha256: str
    size_bytes: int

    @classmethod
    def of(cls, content: bytes) -> Self:
        return cls(hashlib.sha256(content).hexdigest(), len(content))

    @classmethod
    def named(cls, value: object) -> Self | None:
        """From the value of the key `model`, unless that is a path."""
        match = re.fullmatch("pushed:([0-9a-f]{64}):([0-9]{1,12})", str(value))
        return cls(match[1], int(match[2])) if match else None

    @property
    def name(self) -> str:
        return f"pushed:{self.sha256}:{self.size_bytes}"

    @property
    def chunks(self) -> int:
        return -(-self.size_bytes // CHUNK_BYTES)

    def path(self, state_dir: Path) -> Path:
        return state_dir / FOLDER / f"{self.sha256}.dpm"
