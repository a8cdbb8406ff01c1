"""What one camera sees. Positions are [x, y] in pixels, from the picture's top left corner."""

from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator

Coordinate = Annotated[float, Field(ge=-100_000, le=100_000)]
Point = tuple[Coordinate, Coordinate]
Polygon = Annotated[list[Point], Field(min_length=3, max_length=200)]
Side = Annotated[int, Field(ge=1, le=100_000)]
Opening = Annotated[float, Field(ge=0.01, le=10_000)]
Relative = Annotated[float, Field(ge=0, le=1)]

# Relative standard errors of an uncorrected P50 and P80: the outlines, what lies hidden, and a pile
# that advances or recedes.
SURFACE_ERROR = 0.12, 0.08


class _Settings(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


class Mark(_Settings):
    """An object of known size on the pile."""

    at: Point = Field(description="Its centre in the picture.")
    px: float = Field(ge=1, le=100_000, description="Its width in the picture, across the slope.")
    mm: float = Field(ge=1, le=100_000, description="Its true width.")


class Scale(_Settings):
    """How large a pixel is: one figure for the whole picture, or marks for a slope."""

    mm_per_px: float | None = Field(
        default=None, ge=0.001, le=1000, description="For a camera that faces the pile squarely."
    )
    marks: list[Mark] | None = Field(
        default=None,
        min_length=1,
        max_length=200,
        description="One mark gives a scale, two a slope, three or more a plane.",
    )

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.mm_per_px is None) == (self.marks is None):
            raise ValueError("give either mm_per_px or marks")
        return self


class Lens(_Settings):
    """Radial distortion about the picture's centre, in OpenCV's model."""

    focal_px: float = Field(ge=10, le=1e6, description="Focal length in pixels.")
    k1: float = Field(ge=-2, le=2, description="First coefficient; negative for barrel distortion.")
    k2: float = Field(default=0, ge=-2, le=2, description="Second coefficient.")


class Correction(_Settings):
    """From visible sizes to sieve sizes. `drawpoint calibrate sieve` writes it."""

    factor: float = Field(ge=0.1, le=10, description="Sieve size over visible size, at 200 mm.")
    exponent: float = Field(
        default=1, ge=0.3, le=3, description="Above 1, the sieve curve is wider than it looks."
    )
    error: tuple[Relative, Relative] = Field(
        default=SURFACE_ERROR,
        description="Relative standard errors of P50 and P80 that are left after the correction.",
    )


class View(_Settings):
    """Scale, region and sieves of one camera."""

    scale: Scale | None = Field(default=None, description="Without it, sizes are in pixels.")
    frame_px: tuple[Side, Side] | None = Field(
        default=None,
        description="[width, height] of the picture that the scale and positions were taken from. "
        "They follow a change of resolution that keeps its shape; any other gives no size.",
    )
    lens: Lens | None = Field(default=None, description="Distortion of a wide lens.")
    region: Polygon | None = Field(
        default=None, description="Corners of the area to measure. Default: the whole picture."
    )
    exclude: list[Polygon] = Field(
        default=[], max_length=50, description="Areas to leave out: walls, brow, time stamp."
    )
    sieves_mm: list[Opening] = Field(
        default=[16, 31.5, 63, 125, 250, 500, 1000],
        min_length=1,
        max_length=40,
        description="Sieve openings for the passing curve.",
    )
    correction: Correction | None = Field(
        default=None, description="The site's correction to sieve results."
    )

    @field_validator("sieves_mm")
    @classmethod
    def _ascending(cls, sieves_mm: list[float]) -> list[float]:
        return sorted(set(sieves_mm))
