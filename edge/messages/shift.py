"""What is published about one camera at the end of a shift."""

from typing import Literal

from pydantic import AwareDatetime, Field

from edge.messages.summary import Intervals, Passing, Payload, Share, Size, Sizes


class Shift(Payload):
    """Sent through the outbox to `camera/<id>/shift`. Without a sized face, sizes are null.

    If frames of that shift come late, it is sent again with them. The newest one stands.
    """

    schema_version: Literal[1] = Field(default=1, alias="schema", description="Message format.")
    site: str = Field(description="The site's name.")
    node: str = Field(description="The box that measured the frames.")
    camera: str = Field(description="The camera's id.")
    start: AwareDatetime = Field(description="When the shift began, in UTC.")
    end: AwareDatetime = Field(description="When it ended, in UTC.")
    time_zone: str = Field(description="The site's time zone, such as `Australia/Brisbane`.")
    first_seq: int | None = Field(default=None, description="The shift's first summary.")
    last_seq: int | None = Field(default=None, description="Its last summary.")
    frames: int = Field(description="Summaries in the shift, repeats included.")
    frames_without_size: int = Field(description="Those of them that had no size in millimetres.")
    states: dict[str, int] = Field(default={}, description="The frames, counted by `state`.")
    faces: int = Field(description="New pile faces with a size. Each counts once.")
    size_mm: Sizes | None = Field(
        default=None, description="Points of the faces' mean curve; `top` is the largest seen."
    )
    interval_mm: Intervals | None = Field(
        default=None, description="95% intervals for P50 and P80, from resampling the faces."
    )
    passing: list[Passing] = Field(default=[], description="The mean curve at each sieve.")
    fines_share: Share | None = Field(
        default=None, description="Mean over the new faces, those too fine for a size included."
    )
    resolution_mm: Size | None = Field(
        default=None, description="The coarsest resolution limit among the faces."
    )
    extrapolated: list[str] = Field(
        default=[], description="Values that lie below the resolution limit."
    )
    calibrated: bool | None = Field(
        default=None, description="True if every face was corrected to sieve results."
    )

    def to_json(self) -> str:
        return self.model_dump_json(by_alias=True)
