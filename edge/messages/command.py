"""What can be asked of a node, and its answer."""

import json
from typing import Annotated, Literal, Self

from pydantic import ConfigDict, Field, ValidationError, model_validator

from edge.messages.summary import Payload, Summary

Seq = Annotated[int, Field(ge=1, lt=2**63)]


def first_cause(error: ValidationError) -> str:
    first = error.errors()[0]
    return ": ".join([*map(str, first["loc"]), first["msg"].removeprefix("Value error, ")])


class Request(Payload):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: str | None = Field(default=None, max_length=100, description="Comes back in the reply.")


class Command(Request):
    """Published on `command`, never retained."""

    model_config = ConfigDict(extra="forbid")

    command: Literal["measure", "snapshot", "replay"] = Field(description="What to do.")
    camera: str | None = Field(default=None, max_length=100, description="For measure, snapshot.")
    from_seq: Seq | None = Field(default=None, description="For replay: the first `seq`.")
    to_seq: Seq | None = Field(default=None, description="The last `seq`. Default: the newest.")

    @model_validator(mode="after")
    def _has_its_arguments(self) -> Self:
        if self.command != "replay":
            if self.camera is None:
                raise ValueError(f"{self.command} needs a camera")
        elif self.from_seq is None or (self.to_seq or self.from_seq) < self.from_seq:
            raise ValueError("replay needs a from_seq that is not above to_seq")
        return self


class Snapshot(Payload):
    """A camera's picture, without outlines."""

    jpeg_base64: str = Field(description="The picture, at most 1,920 px wide.")
    frame_px: tuple[int, int] = Field(description="[width, height] of the frame before reduction.")


class Reply(Payload):
    """Published on `reply`. Null fields are left out."""

    schema_version: Literal[1] = Field(default=1, alias="schema", description="Message format.")
    id: str | None = Field(default=None, description="The command's id.")
    ok: bool = Field(description="Whether the command was carried out.")
    reason: str | None = Field(default=None, description="Why not.")
    summary: Summary | None = Field(default=None, description="For measure.")
    snapshot: Snapshot | None = Field(default=None, description="For snapshot.")
    count: int | None = Field(default=None, description="For replay: summaries put back in line.")
    oldest_seq: int | None = Field(default=None, description="For replay: the oldest still kept.")

    def to_json(self) -> str:
        fields = self.model_dump(mode="json", by_alias=True, exclude_none=True)
        if self.summary:
            fields["summary"] = json.loads(self.summary.to_json())
        return json.dumps(fields, separators=(",", ":"))
