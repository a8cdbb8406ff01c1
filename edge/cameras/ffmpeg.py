"""What the sources that read through PyAV share."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import av
from av.container import InputContainer

from edge.cameras.capture import Capture, Request
from edge.errors import ImageError


@contextmanager
def open_video(
    request: Request, address: str, options: dict[str, str], format: str | None = None
) -> Iterator[tuple[InputContainer, av.VideoStream]]:
    """The first video stream. FFmpeg's errors leave as ImageError, without the address."""
    try:
        with av.open(address, format=format, options=options, timeout=request.timeout_s) as video:
            if not video.streams.video:
                raise ImageError("it holds no video")
            stream = video.streams.video[0]
            stream.codec_context.options = {"max_pixels": "100000000", "err_detect": "explode"}
            yield video, stream
    except (av.error.HTTPUnauthorizedError, av.error.HTTPForbiddenError):
        raise ImageError(request.refused) from None
    except (av.error.ExitError, av.error.TimeoutError):
        raise ImageError(request.timed_out) from None
    except av.FFmpegError as error:
        raise ImageError(error.strerror) from None


def to_capture(frame: av.VideoFrame) -> Capture:
    captured_at_s = time.time()
    plane = frame.reformat(format="bgr24").planes[0]
    layout = (frame.height, frame.width, plane.line_size, round(frame.rotation / 90))
    return Capture(bytes(plane), captured_at_s, layout)
