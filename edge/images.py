"""Picture files to pixels: whole pictures only, upright, 8 bits, three channels."""

import io
from pathlib import Path

import cv2
import numpy as np
import PIL.Image

from edge.arrays import Image
from edge.errors import ImageError

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp"})
"""Lower case: compare with `path.suffix.lower()`."""

MAX_PIXELS = 100_000_000


def read_image(path: Path | str) -> Image:
    try:
        return decode_image(Path(path).read_bytes())
    except OSError as error:
        raise ImageError(f"cannot read the file: {error.strerror}") from None


def decode_image(data: bytes) -> Image:
    try:
        width, height = PIL.Image.open(io.BytesIO(data)).size
    except (OSError, PIL.Image.DecompressionBombError):
        raise ImageError("not a picture") from None
    if width * height > MAX_PIXELS:
        raise ImageError("the picture is over the limit of 100 megapixels")
    pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR)
    if pixels is None:
        raise ImageError("the picture is damaged or cut short")
    return np.asarray(pixels, np.uint8)
