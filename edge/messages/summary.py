"""What is published about one frame."""

from datetime import UTC, datetime
from enum import StrEnum
from typing import Annotated, Literal, Self

from pydantic import AwareDatetime, BaseModel, ConfigDict, Field, field_serializer, model_validator

Share = Annotated[float, Field(ge=0, le=1)]
Size = Annotated[float, Field(gt=0)]

# Subscribers may rely on these keys. The others are left out when null, to save space.
_ALWAYS_SENT = frozenset(
    {"site", "node", "camera", "seq", "captured_at", "file", "reason", "fragments"}
    | {"size_mm", "fines_share", "model", "config_version", "elapsed_s"}
)


class State(StrEnum):
    """`measured`, or why a frame has no size."""

    MEASURED = "measured"
    NO_IMAGE = "no_image"
    DARK = "dark"
    GLARE = "glare"
    BLURRED = "blurred"
    DUST = "dust"
    OBSTRUCTED = "obstructed"
    NO_ROCK = "no_rock"
    FROZEN = "frozen"
    CAMERA_MOVED = "camera_moved"
    OVER_BUDGET = "over_budget"
    SCALE_UNCERTAIN = "scale_uncertain"


class Payload(BaseModel):
    """Unknown keys are ignored, so that a subscriber can read a newer node's messages."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, populate_by_name=True)


class Sizes(Payload):
    """Points of the passing curve. The unit is in the name of the field that holds them."""

    p10: Size = Field(description="10% of the material is finer than this.")
    p20: Size = Field(description="20% is finer than this.")
    p50: Size = Field(description="Half is finer than this.")
    p80: Size = Field(description="80% is finer than this.")
    p90: Size = Field(description="90% is finer than this.")
    top: Size = Field(description="The largest fragment, counting those cut by the view's edge.")


class Intervals(Payload):
    """95% intervals, each as [low, high]."""

    p50: tuple[Size, Size] = Field(description="Interval for P50.")
    p80: tuple[Size, Size] = Field(description="Interval for P80.")


class Passing(Payload):
    """One sieve of the series."""

    sieve_mm: Size = Field(description="The sieve's opening.")
    share: Share = Field(description="Share of the material that passes it.")
    extrapolated: bool = Field(
        default=False, description="True if the sieve is below `resolution_mm`."
    )


class RosinRammler(Payload):
    """P = 1 - exp(-ln 2 (x / x50)^n)."""

    x50_mm: Size = Field(description="Median size of the fitted curve.")
    n: float = Field(description="Uniformity exponent; higher is more uniform.")
    rms: float = Field(description="Root mean square residual, as a share passing.")


class Swebrec(Payload):
    """P = 1 / (1 + [ln(xmax / x) / ln(xmax / x50)]^b)."""

    x50_mm: Size = Field(description="Median size of the fitted curve.")
    xmax_mm: Size = Field(description="Size at which the fitted curve reaches 100%.")
    b: float = Field(description="Undulation exponent.")
    rms: float = Field(description="Root mean square residual, as a share passing.")


class ColourClass(Payload):
    """Fragments of like colour. A camera's classes keep their `id` from frame to frame."""

    id: int = Field(description="The class's number.")
    rgb: tuple[int, int, int] = Field(description="Its typical colour.")
    share: Share = Field(description="Its share of the outlined area.")
    p50_mm: Size | None = Field(default=None, description="Median size of its fragments, by area.")


class Summary(Payload):
    """One frame's result. Sizes are present only when `state` is `measured`."""

    schema_version: Literal[1] = Field(
        default=1, alias="schema", description="Format of this message."
    )
    site: str | None = Field(default=None, description="The site's name.")
    node: str | None = Field(default=None, description="The box that measured the frame.")
    camera: str | None = Field(default=None, description="The camera's id.")
    seq: int | None = Field(default=None, description="Counts a node's summaries, without gaps.")
    captured_at: AwareDatetime | None = Field(
        default=None, description="When it was taken, in UTC."
    )
    file: str | None = Field(default=None, description="The picture's file, if it came from one.")
    state: State = Field(description="`measured`, or why there is no size.")
    reason: str | None = Field(default=None, description="The cause in words, unless measured.")
    fragments: int | None = Field(default=None, description="Fragments outlined inside the region.")
    size_mm: Sizes | None = Field(default=None, description="Null unless measured with a scale.")
    size_px: Sizes | None = Field(
        default=None, description="Sizes in pixels, when there is no scale."
    )
    interval_mm: Intervals | None = Field(
        default=None, description="95% intervals for P50 and P80."
    )
    systematic_error: tuple[Share, Share] | None = Field(
        default=None, description="Relative standard errors of P50 and P80 that pooling leaves."
    )
    passing: list[Passing] = Field(
        default=[], description="The sieve series; empty without `size_mm`."
    )
    fines_share: Share | None = Field(
        default=None,
        description="Share of the lit surface that is too fine to outline. "
        "A `no_rock` frame has it too if it shows a pile of fines.",
    )
    shadow_share: Share | None = Field(
        default=None, description="Share of the region too dark to call either rock or fines."
    )
    unsized_share: Share | None = Field(
        default=None, description="Share of the region that is solid but has no outline."
    )
    resolution_mm: Size | None = Field(default=None, description="Smallest size that is measured.")
    extrapolated: list[str] | None = Field(
        default=None,
        description="Values that lie below the resolution limit, such as `p10` and `cu`.",
    )
    top_cut: bool | None = Field(
        default=None,
        description="True if the largest fragment is cut, so that `top` is an estimate.",
    )
    cu: float | None = Field(default=None, description="Coefficient of uniformity, P60 / P10.")
    rosin_rammler: RosinRammler | None = Field(
        default=None, description="Fit to the measured range."
    )
    swebrec: Swebrec | None = Field(default=None, description="Fit to the measured range.")
    calibrated: bool | None = Field(
        default=None,
        description="True if corrected to sieve results; false for the visible surface.",
    )
    face: int | None = Field(
        default=None, description="Counts the pile faces that this camera has measured."
    )
    repeat: bool | None = Field(
        default=None, description="True if this face was measured before: it is no new sample."
    )
    texture_class: Literal["fine", "mixed", "coarse"] | None = Field(
        default=None, description="A cross-check from the picture's texture, without outlines."
    )
    colour_classes: list[ColourClass] | None = Field(
        default=None, description="A growing share of one class can mean waste dilution."
    )
    model: str | None = Field(default=None, description="Name of the model that drew the outlines.")
    config_version: int | None = Field(default=None, description="Version of the config in force.")
    elapsed_s: float | None = Field(default=None, description="Time spent on the frame.")

    @model_validator(mode="after")
    def _sizes_only_when_measured(self) -> Self:
        if self.state != State.MEASURED and (self.size_mm or self.size_px or self.passing):
            raise ValueError(f"a summary in state {self.state} cannot have sizes")
        return self

    @field_serializer("captured_at", when_used="json-unless-none")
    def _in_utc(self, moment: datetime) -> str:
        return moment.astimezone(UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def to_json(self) -> str:
        """One line of strict JSON. `Summary.model_validate_json` reads it back."""
        unsent: dict[str, bool | dict[int, set[str]]] = {
            name: True for name, value in self if value is None and name not in _ALWAYS_SENT
        }
        unsent["passing"] = {
            index: {"extrapolated"} for index, p in enumerate(self.passing) if not p.extrapolated
        }
        return self.model_dump_json(by_alias=True, exclude=unsent)
