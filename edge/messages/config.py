"""A change of config on its way to a node, and what became of it."""

from typing import Any, Literal

from pydantic import AwareDatetime, Field

from edge.messages.summary import Payload

Settings = dict[str, Any]
"""A config without its local keys and its secrets, as plain data."""


class Change(Payload):
    """What a signature covers. It travels as JSON text in `change` on `config/desired`."""

    id: str = Field(max_length=100, description="Random, so that no two changes are the same.")
    base: str | None = Field(
        default=None,
        max_length=64,
        description="Digest of the report that its author saw. If the node's differs, it refuses.",
    )
    document: Settings = Field(
        description="The whole config but for local keys, with `site`, `node` and `version`."
    )


class Desired(Payload):
    """Retained on `config/desired`. With `updates.trust: broker`, a bare document will do."""

    schema_version: Literal[1] = Field(default=1, alias="schema", description="Message format.")
    change: str = Field(description="The change, as the JSON text that was signed.")
    key: str | None = Field(
        default=None, max_length=100, description="The signer's public key, `ed25519:<base64>`."
    )
    signature: str | None = Field(
        default=None,
        max_length=100,
        description="Ed25519, in base64, of `drawpoint config 1`, a line feed, and `change`.",
    )


class Attempt(Payload):
    """The outcome of one attempt to change the config."""

    schema_version: Literal[1] = Field(default=1, alias="schema", description="Message format.")
    at: AwareDatetime = Field(description="When the outcome was known, in UTC.")
    version: int | None = Field(description="The version that was offered; null if unreadable.")
    status: Literal["applied", "rejected", "rolled_back"] = Field(
        description="`rejected`: it failed a check. `rolled_back`: it failed its trial."
    )
    reason: str | None = Field(description="Why not or, if applied, anything worth knowing.")
    origin: Literal["file", "push"] = Field(description="The node's own file, or `config/desired`.")
    key: str | None = Field(default=None, description="The key that signed it, once verified.")
    digest: str | None = Field(
        default=None, description="SHA-256 of the message on `config/desired` that this answers."
    )


class Reported(Attempt):
    """Retained on `config/reported`: the latest attempt, and the config that is in force."""

    version_in_force: int = Field(description="The version that the node is running.")
    next_version: int = Field(description="The lowest version that the node will take.")
    document: Settings = Field(description="The config in force, without local keys and secrets.")
    previous: Settings | None = Field(description="The one before it, for `config rollback`.")
