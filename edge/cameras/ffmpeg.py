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
    deadline_s = time.monotonic() + request.timeout_s
    try:
        with av.open(address, format=format, options=options, timeout=request.timeout_s) as video:
            if not video.streams.video:
                raise ImageError("it holds no video")
            stream = video.streams.video[0]
            stream.codec_context.options = {"max_pixels": "100000000", "err_detect": "explode"}
            yield video, stream
    except (av.error.HTTPUnauthorizedError, av.error.HTTPForbiddenError):
        raise ImageError(request.refused) from None
    except av.FFmpegError as error:
        # An interrupted read surfaces as any error, such as invalid data.
        late = time.monotonic() >= deadline_s
        raise ImageError(request.timed_out if late else error.strerror) from None


def to_capture(frame: av.VideoFrame) -> Capture:
    captured_at_s = time.time()
    plane = frame.reformat(format="bgr24").planes[0]
    layout = (frame.height, frame.width, plane.line_size, round(frame.rotation / 90))
    return Capture(bytes(plane), captured_at_s, layout)
