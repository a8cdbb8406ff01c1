"""Who may change a node from afar, and how far. These keys are local only."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, Field

from edge.config.signing import check_public_key
from edge.config.strict import STRICT


class UpdateSettings(BaseModel):
    model_config = STRICT

    trust: Literal["signature", "broker"] = Field(
        "signature",
        description="`broker` also takes unsigned JSON, from whoever the broker's ACL lets write.",
    )
    trusted_keys: list[Annotated[str, AfterValidator(check_public_key)]] = Field(
        [], max_length=100, description="Public keys, `ed25519:...`, whose changes are taken."
    )
    folders: list[Path] = Field(
        [],
        max_length=100,
        description="Folders whose files a pushed config may name, besides those this file names.",
    )
    signing_key_file: Path | None = Field(
        None, description="The private key that pushes are signed with. A node never reads it."
    )
