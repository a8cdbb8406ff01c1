"""The parameters of a `sim://` address. Apart from the source, so that checking them is quick."""

from typing import Self
from urllib.parse import parse_qsl, urlsplit

from pydantic import BaseModel, ConfigDict, Field, ValidationError


class SimAddress(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    seed: int = 0
    p50_mm: float = Field(200, ge=20, le=650)
    drift_to_p50_mm: float | None = Field(None, ge=20, le=650)
    drift_after_frames: int = Field(0, ge=0)
    drift_frames: int = Field(20, ge=1)
    width_px: int = Field(960, ge=128, le=4096)
    height_px: int | None = Field(None, ge=64)

    @classmethod
    def parse(cls, source: str) -> Self:
        """Raises ValueError."""
        try:
            address = cls.model_validate(dict(parse_qsl(urlsplit(source).query, True)))
        except ValidationError as error:
            first = error.errors()[0]
            if first["type"] == "extra_forbidden":
                raise ValueError(f"sim:// takes only {', '.join(cls.model_fields)}") from None
            raise ValueError(f"{first['loc'][0]}: {first['msg']}") from None
        if (address.height_px or 0) > address.width_px:
            raise ValueError("height_px cannot exceed width_px")
        return address

    def p50_mm_at(self, frame: int) -> float:
        """Changes by the same factor in each frame of the drift, then stays."""
        progress = min(max(frame - self.drift_after_frames, 0) / self.drift_frames, 1)
        ratio = (self.drift_to_p50_mm or self.p50_mm) / self.p50_mm
        return float(self.p50_mm * ratio**progress)
