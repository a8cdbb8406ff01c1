"""Picture files to pixels: whole pictures only, upright, 8 bits, three channels."""

import importlib
import io
import os
import re
import stat
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from edge.arrays import Image
from edge.errors import ImageError

IMAGE_SUFFIXES = frozenset({".jpg", ".jpeg", ".png", ".tif", ".tiff", ".bmp", ".webp"})
"""Lower case: compare with `path.suffix.lower()`."""

MAX_PIXELS = 100_000_000
MAX_FILE_BYTES = 256 * 2**20

# Keyed by the stem of the Pillow plugin that reads the header.
_SIGNATURES = {
    "Jpeg": rb"\xff\xd8\xff",
    "Png": rb"\x89PNG",
    "Tiff": rb"II[*+]\x00|MM\x00[*+]",
    "Bmp": rb"BM",
    "WebP": rb"(?s)RIFF....WEBP",
}
_END_MARKS = {"Jpeg": b"\xff\xd9", "Png": b"IEND\xaeB`\x82"}
_DAMAGED = "the picture is damaged or cut short (truncated)"

# OpenCV logs every TIFF tag that it does not know, and failures are raised here anyway.
cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)


@dataclass(frozen=True)
class _Header:
    format: str
    width_px: int
    height_px: int
    progressive: bool
    length: int


def shown_name(name: str) -> str:
    """A file's name as valid text, whatever bytes it holds."""
    return os.fsencode(name).decode(errors="backslashreplace")


def read_image(path: Path | str) -> Image:
    return decode_image(read_file(Path(path)))


def read_file(path: Path) -> bytes:
    """The bytes of a picture file, not yet checked. Raises ImageError."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise ImageError("not a regular file")
        if status.st_size > MAX_FILE_BYTES:
            raise ImageError(f"the file is over the limit of {MAX_FILE_BYTES >> 20} MiB")
        return path.read_bytes()
    except OSError as error:
        raise ImageError(f"cannot read the file: {error.strerror}") from None


def decode_image(data: bytes) -> Image:
    """Decode a JPEG, PNG, TIFF, BMP or WebP file, turned as its EXIF data says.

    Raises ImageError with the cause. The size is checked before any pixel is decoded.
    """
    header = _read_header(data)
    if header.width_px * header.height_px > MAX_PIXELS:
        raise ImageError(
            f"the picture is too large: {header.width_px} x {header.height_px} pixels, "
            f"over the limit of {MAX_PIXELS // 10**6} megapixels"
        )
    if _lacks_end_mark(data, header):
        raise ImageError(_DAMAGED)
    image = _decode(data)
    if header.format == "Jpeg" and _jpeg_ends_early(data, header, image):
        raise ImageError(_DAMAGED)
    return image


def is_finished(data: bytes) -> bool | None:
    """Whether a file has been written to its end, or None if its format cannot tell."""
    try:
        header = _read_header(data)
    except ImageError:
        return False
    return not _lacks_end_mark(data, header) if header.format in _END_MARKS else None


def _read_header(data: bytes) -> _Header:
    name = next((name for name, start in _SIGNATURES.items() if re.match(start, data)), None)
    if name is None:
        if not data:
            raise ImageError("the file is empty")
        if re.search(rb"(?i)<(!doctype html|html|head|body|script|form)", data[:1024]):
            raise ImageError("not a picture but a web page (HTML), perhaps a login page")
        raise ImageError("not a JPEG, PNG, TIFF, BMP or WebP picture")
    # PIL.Image.open would apply its own, process-wide size limit and warn below ours.
    reader = getattr(importlib.import_module(f"PIL.{name}ImagePlugin"), f"{name}ImageFile")
    stream = io.BytesIO(data)
    try:
        picture = reader(stream)
    except Exception:  # Pillow's parsers raise many types on damaged input.
        raise ImageError(_DAMAGED) from None
    width_px, height_px = picture.size
    return _Header(name, width_px, height_px, "progressive" in picture.info, stream.tell())


def _lacks_end_mark(data: bytes, header: _Header) -> bool:
    # Past the header, since an EXIF thumbnail has an end mark of its own.
    return data.find(_END_MARKS.get(header.format, b""), min(header.length, len(data))) < 0


def _decode(data: bytes) -> Image:
    try:
        pixels = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    except cv2.error:
        pixels = None
    if pixels is None or pixels.dtype not in (np.uint8, np.uint16):
        raise ImageError(f"{_DAMAGED}, or its pixels are not 8 or 16 bits")
    if pixels.dtype == np.uint16:
        return _to_8_bits(np.asarray(pixels, np.uint16))
    return np.asarray(pixels, np.uint8)


def _to_8_bits(pixels: NDArray[np.uint16]) -> Image:
    # Sensors store 12 bits in the low end of 16. A dark picture that was widened to 16 bits has
    # low values too, but they come in steps.
    twelve_bits = pixels.max() < 4096 and np.gcd.reduce(pixels[::4, ::4], axis=None) <= 17
    return np.asarray(
        cv2.convertScaleAbs(pixels, alpha=255 / (4095 if twelve_bits else 65535)), np.uint8
    )


def _jpeg_ends_early(data: bytes, header: _Header, image: Image) -> bool:
    """Cameras close an interrupted JPEG with an end mark, and the decoder makes up the rest."""
    end = data.find(_END_MARKS["Jpeg"], header.length)
    if header.progressive:
        # The scan that gives the first component its finest detail must be there.
        component = re.escape(data[data.rfind(b"\xff\xda", 0, header.length) + 5 :][:1])
        last_scan = rb"(?s)\xff\xda\x00\x08\x01" + component + rb"..\x3f[\x00\x10]"
        return re.search(last_scan, data[header.length :]) is None
    # What is made up is mid grey. So may a real corner be, but then more data changes nothing.
    if not (image[[0, 0, -1, -1], [0, -1, 0, -1]] == 128).all(axis=1).any():
        return False
    restarts = sum(data.count(bytes([0xFF, 0xD0 + n]), header.length, end) for n in range(8))
    more = b"\xa5" * 64 + bytes([0xFF, 0xD0 + restarts % 8]) + b"\xa5" * 64
    return not np.array_equal(image, _decode(data[:end].rstrip(b"\xff") + more + data[end:]))
