"""What to simulate. `Scene.seed` picks the pile; everything else belongs to the draw point."""

import math
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

Share = Annotated[float, Field(ge=0, le=1)]
Rgb = tuple[Share, Share, Share]

MAX_RAY_TILT_DEG = 75


class _Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, validate_default=True
    )


class Look(_Settings):
    """The kind of rock and its light."""

    rock_rgb: Rgb = (0.60, 0.57, 0.53)
    waste_rgb: Rgb = (0.33, 0.34, 0.36)
    waste_share: Share = Field(0.0, description="Share of rocks in colour class 1, `waste_rgb`.")
    fines_rgb: Rgb = (0.53, 0.49, 0.44)
    variation: Share = Field(0.35, description="How much colour differs from rock to rock.")
    mottling: Share = 0.35
    veins: Share = 0.15
    roughness: Share = 0.5
    roundness: Share = Field(0.1, description="0 is freshly broken, 1 is worn.")
    flatness: Share = Field(0.35, description="0 is blocky, 1 is slabby.")
    grit: Share = Field(0.6, description="0 makes the fines sand, 1 covers them in chips.")
    wetness: Share = 0.0
    dust: Share = Field(0.25, description="How much the fines coat the rocks.")
    light: Literal["lamp", "daylight"] = "lamp"
    light_angle_deg: float = Field(33, ge=0, le=60, description="Away from the camera's axis.")
    light_bearing_deg: float = Field(-50, description="Clockwise from the top of the picture.")
    ambient: Share = Field(0.3, description="Share of the light that casts no shadow.")
    brightness: float = Field(0.48, gt=0, le=1, description="Grey level that exposure aims at.")


class Boulder(_Settings):
    """One rock laid on the pile. It is no part of the material's curve."""

    size_mm: float = Field(ge=10, le=5000)
    at: tuple[Share, Share] = Field((0.5, 0.5), description="Shares of the width and height.")


class Scene(_Settings):
    seed: int = Field(0, ge=0)

    curve: Literal["swebrec", "rosin_rammler"] = "swebrec"
    p50_mm: float = Field(200, ge=20, le=1000)
    uniformity: float = Field(2.2, ge=0.7, le=5, description="Swebrec's b, Rosin-Rammler's n.")
    top_ratio: float = Field(4, ge=1.5, le=10, description="Top size over `p50_mm`.")
    fines_share: float | None = Field(
        None, ge=0, le=0.95, description="Mass under 10 mm, in place of what the curve gives."
    )

    width_px: int = Field(960, ge=32, le=8192)
    height_px: int = Field(540, ge=32, le=8192)
    range_mm: float = Field(4000, ge=300, le=50_000, description="To the slope, at the centre.")
    fov_deg: float = Field(50, ge=10, le=90, description="Across the picture's width.")
    tilt_deg: float = Field(20, ge=0, le=45, description="0 looks square at the slope.")

    look: Look = Look()
    boulder: Boulder | None = None
    ball_mm: float | None = Field(None, ge=10, le=1000, description="Adds three red scale balls.")

    @property
    def top_mm(self) -> float:
        return self.p50_mm * self.top_ratio

    @property
    def focal_px(self) -> float:
        return self.width_px / 2 / math.tan(math.radians(self.fov_deg) / 2)

    @property
    def mm_per_px(self) -> float:
        """On the slope at the centre of the picture."""
        return self.range_mm / self.focal_px

    @model_validator(mode="after")
    def _camera_sees_the_pile(self) -> Self:
        half_height_deg = math.degrees(math.atan(self.height_px / 2 / self.focal_px))
        if self.tilt_deg + half_height_deg > MAX_RAY_TILT_DEG:
            raise ValueError("the top of the picture grazes the slope: lower tilt_deg or fov_deg")
        boulder_mm = self.boulder.size_mm if self.boulder else 0
        largest_mm = max(self.top_mm, boulder_mm, 4 * (self.ball_mm or 0))
        if self.range_mm < 1.5 * largest_mm:
            raise ValueError(
                f"the camera would be among the rocks: range_mm must be {1.5 * largest_mm:.0f}"
                " or more"
            )
        return self
