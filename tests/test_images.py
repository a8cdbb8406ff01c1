import io
import os
import struct
import zlib

import cv2
import numpy as np
import PIL.Image
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edge.errors import ImageError
from edge.images import decode_image, is_finished, read_image

noise = np.random.default_rng(0).integers(0, 256, (12, 16, 3), np.uint8)
BGR = cv2.resize(noise, (160, 120), interpolation=cv2.INTER_CUBIC)
GREY = BGR[..., 0]


def encode(suffix, pixels=BGR, *options):
    return cv2.imencode(suffix, pixels, list(options))[1].tobytes()


def save(mode, format, pixels=BGR, **options):
    stream = io.BytesIO()
    PIL.Image.fromarray(pixels[..., ::-1]).convert(mode).save(stream, format, **options)
    return stream.getvalue()


def error(data, expected):
    return np.abs(decode_image(data).astype(int) - expected).mean()


COLOUR = {
    "jpeg": encode(".jpg"),
    "progressive": encode(".jpg", BGR, cv2.IMWRITE_JPEG_PROGRESSIVE, 1),
    "restart marks": encode(".jpg", BGR, cv2.IMWRITE_JPEG_RST_INTERVAL, 1),
    "cmyk": save("CMYK", "JPEG", quality=95),
    "cmyk tiff": save("CMYK", "TIFF"),
    "png": encode(".png"),
    "alpha": save("RGBA", "PNG"),
    "palette": save("P", "PNG"),
    "16 bit": encode(".png", BGR.astype(np.uint16) * 257),
    "12 bit": encode(".png", BGR.astype(np.uint16) * 16 + 7),
    "16 bit tiff": encode(".tif", BGR.astype(np.uint16) * 257),
    "bmp": encode(".bmp"),
    "webp": encode(".webp"),
}


@pytest.mark.parametrize("kind", COLOUR)
def test_ordinary_pictures_give_the_same_pixels(kind):
    assert error(COLOUR[kind], BGR) < (16 if kind == "palette" else 5)


@pytest.mark.parametrize("pixels", [GREY, GREY.astype(np.uint16) * 16, GREY * np.uint16(257)])
def test_grey_pictures_get_three_channels(pixels):
    assert error(encode(".png", pixels), GREY[..., None]) < 1
    assert decode_image(encode(".png", pixels)).shape == BGR.shape


def test_a_dark_picture_widened_to_16_bits_stays_dark():
    assert decode_image(encode(".png", (BGR // 20) * np.uint16(257))).max() == 12


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
def test_exif_rotation_is_applied(format):
    exif = PIL.Image.Exif()
    exif[0x0112] = 6
    assert error(save("RGB", format, exif=exif), np.rot90(BGR, -1)) < 8


def test_bytes_after_a_jpeg_are_ignored():
    assert error(COLOUR["jpeg"] + b"camera notes \xff\xd8", BGR) < 5


@pytest.mark.parametrize("options", [(), (cv2.IMWRITE_JPEG_RST_INTERVAL, 1)])
def test_a_mid_grey_jpeg_is_not_taken_for_a_cut_one(options):
    assert (decode_image(encode(".jpg", np.full_like(BGR, 128), *options)) == 128).all()


@pytest.mark.parametrize("kind", COLOUR)
def test_half_a_file_is_refused(kind):
    half = COLOUR[kind][: len(COLOUR[kind]) // 2]
    with pytest.raises(ImageError, match="cut short"):
        decode_image(half)
    assert not is_finished(half)
    assert is_finished(COLOUR[kind]) is not False


@pytest.mark.parametrize("kind", ["jpeg", "progressive", "restart marks"])
def test_half_a_jpeg_is_refused_even_with_an_end_mark(kind):
    data = COLOUR[kind]
    for length in range(len(data) // 5, len(data) * 2 // 3, 13):
        with pytest.raises(ImageError, match="cut short"):
            decode_image(data[:length] + b"\xff\xd9")


def test_a_thumbnails_end_mark_does_not_finish_a_jpeg():
    data = save("RGB", "JPEG", exif=b"Exif\0\0II*\0\x08\0\0\0" + bytes(6) + encode(".jpg", noise))
    assert is_finished(data)
    assert not is_finished(data[:-100])


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"\n<!DOCTYPE html><title>Sign in</title>", "login page"),
        (b"GIF89a", "not a JPEG"),
        (encode(".tif", GREY.astype(np.float32)), "8 or 16 bits"),
    ],
    ids=["empty", "page", "gif", "float"],
)
def test_other_files_are_refused_with_the_cause(data, cause):
    with pytest.raises(ImageError, match=cause):
        decode_image(data)


@pytest.mark.parametrize("side", [10_001, 60_000])
def test_a_huge_picture_is_refused_by_its_header(side):
    data = COLOUR["png"]
    header = b"IHDR" + struct.pack(">II", side, side) + data[24:29]
    with pytest.raises(ImageError, match=f"{side} x {side}.*100 megapixels"):
        decode_image(data[:12] + header + struct.pack(">I", zlib.crc32(header)) + data[33:])


def test_paths_that_are_no_picture_files_are_refused(tmp_path):
    os.mkfifo(tmp_path / "pipe.jpg")
    with (tmp_path / "huge.jpg").open("wb") as file:
        file.truncate(2**30)
    for name, cause in [("pipe", "regular file"), ("huge", "256 MiB"), ("gone", "No such file")]:
        with pytest.raises(ImageError, match=cause):
            read_image(tmp_path / f"{name}.jpg")


@pytest.mark.filterwarnings("ignore::UserWarning")  # Pillow remarks on damaged tags.
@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.sampled_from(list(COLOUR)), st.integers(-200, 200), st.binary(min_size=1, max_size=2))
def test_damage_gives_a_picture_or_an_image_error(kind, at, damage):
    data = bytearray(COLOUR[kind])
    data[at : at + len(damage)] = damage
    try:
        image = decode_image(bytes(data))
    except ImageError:
        return
    assert (image.dtype, image.ndim, image.shape[2]) == (np.uint8, 3, 3)
