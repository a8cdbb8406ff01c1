"""What is remembered of a camera from one frame to the next."""

from typing import Literal

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict

from edge.arrays import Image
from edge.messages.summary import Summary
from edge.vision.scene.colours import Palette

FROZEN_FRAMES, FROZEN_S = 4, 30


class _Stored(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")


class Thumbnail(_Stored):
    jpeg: bytes

    @classmethod
    def of(cls, grey: Image) -> "Thumbnail":
        return cls(jpeg=cv2.imencode(".jpg", grey, [cv2.IMWRITE_JPEG_QUALITY, 92])[1].tobytes())

    @property
    def grey(self) -> Image:
        return np.asarray(cv2.imdecode(np.frombuffer(self.jpeg, np.uint8), cv2.IMREAD_GRAYSCALE))


class Face(_Stored):
    thumbnail: Thumbnail
    summary: Summary
    measured_with: str
    """A digest of the view and the model."""


class Mounting(_Stored):
    """How the camera stood when its scale and region were set."""

    placed_with: str
    """A digest of those settings."""
    anchor: Thumbnail | None = None
    """The oldest view that still has something in common with the present one."""
    agreements: int = 0
    """Frames in a row, up to a few, that had something in common with the one before."""
    has_surroundings: bool = False
    """Something stayed in place while the pile changed."""
    moved: str | None = None
    """How it has moved since."""


class Resolution(_Stored):
    scaled_with: str
    """A digest of the scale."""
    set_up_px: tuple[int, int]
    """The size of the first usable frame under that scale."""
    last_px: tuple[int, int]


class Stillness(_Stored):
    """A run of frames with the very same pixels."""

    digest: int = 0
    frames: int = 0
    lasted_s: float = 0

    @property
    def is_frozen(self) -> bool:
        return self.frames >= FROZEN_FRAMES and self.lasted_s >= FROZEN_S


class Memory(_Stored):
    format: Literal[1] = 1
    faces: int = 0
    face: Face | None = None
    mounting: Mounting = Mounting(placed_with="")
    resolution: Resolution | None = None
    palette: Palette | None = None
    stillness: Stillness = Stillness()

    def essence(self) -> tuple[str, bool]:
        """What must survive a restart. An unchanged pile leaves it unchanged."""
        return self.model_dump_json(exclude={"stillness"}), self.stillness.is_frozen
