"""What the sources that read through PyAV share."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import av
from av.container import InputContainer

from edge.cameras.capture import Capture, Request
from edge.errors import ImageError

_GAP = bytes(16)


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
            # Not err_detect=explode: it refuses every frame of a camera with sloppy metadata.
            stream.codec_context.options = {"max_pixels": "100000000"}
            yield video, stream
    except (av.error.HTTPUnauthorizedError, av.error.HTTPForbiddenError):
        raise ImageError(request.refused) from None
    except av.FFmpegError as error:
        # An interrupted read surfaces as any error, such as invalid data.
        late = time.monotonic() >= deadline_s
        raise ImageError(request.timed_out if late else error.strerror) from None


def is_whole(frame: av.VideoFrame) -> bool:
    """The H.265 decoder does not flag a missing slice. It leaves zeros, which no colour has."""
    if frame.is_corrupt or not frame.format.name.startswith("yuv"):
        return not frame.is_corrupt
    blue, red = (bytes(plane) for plane in frame.planes[1:3])
    plane = frame.planes[1]
    row_bytes = plane.width * ((frame.format.components[1].bits + 7) // 8)
    rows = (slice(at, at + row_bytes) for at in range(0, plane.buffer_size, plane.line_size))
    return not any(_GAP in blue[row] and _GAP in red[row] for row in rows)


def to_capture(frame: av.VideoFrame) -> Capture:
    captured_at_s = time.time()
    plane = frame.reformat(format="bgr24").planes[0]
    layout = (frame.height, frame.width, plane.line_size, round(frame.rotation / 90))
    return Capture(bytes(plane), captured_at_s, layout)
