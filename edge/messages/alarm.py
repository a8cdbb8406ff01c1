"""What is published when an alarm is raised or cleared."""

from enum import StrEnum
from typing import Literal

from pydantic import AwareDatetime, Field

from edge.messages.summary import Payload

Unit = Literal["mm", "share", "s", "frames"]


class AlarmName(StrEnum):
    OVERSIZE = "oversize"
    FINES = "fines"
    SIZE_SHIFT = "size_shift"
    BLOCKED = "blocked"
    NO_VIEW = "no_view"
    WET_MUCK = "wet_muck"


class Alarm(Payload):
    """Retained on `camera/<id>/alarm/<name>` from its first raise on; empty once switched off.

    Each change also goes through the outbox to `camera/<id>/alarm_log`, which is not retained.
    """

    schema_version: Literal[1] = Field(default=1, alias="schema", description="Message format.")
    site: str = Field(description="The site's name.")
    node: str = Field(description="The box that judged it.")
    camera: str = Field(description="The camera's id.")
    name: AlarmName = Field(description="Which alarm.")
    state: Literal["raised", "cleared"] = Field(
        description="`cleared` says that the value came back, and nothing about safety."
    )
    since: AwareDatetime = Field(description="When it entered this state, in UTC.")
    raised_at: AwareDatetime | None = Field(
        default=None, description="When it was last raised; kept after it clears."
    )
    quantity: str | None = Field(
        default=None,
        description="What `value` is: `top`, `fines_share`, `p50`, `p80`, `duration` or `frames`.",
    )
    value: float | None = Field(description="The value behind this message; null if there is none.")
    limit: float = Field(description="The limit; for `size_shift`, the draw point's usual value.")
    unit: Unit = Field(description="Of the value and the limit. A share runs from 0 to 1.")
    seq: int | None = Field(description="The summary behind it; null if there is none.")
    evidence_seq: int | None = Field(
        default=None,
        description="The summary whose picture is on `camera/<id>/evidence/<name>`; null if none.",
    )
    muck_class: str | None = Field(default=None, description="For `wet_muck`: the site's class.")
    moisture_percent: float | None = Field(default=None, description="For `wet_muck`: the reading.")
    message: str = Field(description="A sentence for an operator.")

    @property
    def raised(self) -> bool:
        return self.state == "raised"

    def to_json(self) -> str:
        return self.model_dump_json(by_alias=True)
