"""A USB camera, through Video4Linux. It is opened for each frame, so it may be unplugged."""

import time

from edge.cameras.capture import Capture, Request
from edge.cameras.ffmpeg import is_whole, open_video, to_capture
from edge.errors import ImageError

_EXPOSURE_SETTLES_S = 1.5
# The driver answers with the nearest size that it has: its largest.
_OPTIONS = {"video_size": "8192x8192"}


def fetch(request: Request) -> Capture:
    with open_video(request, request.source, _OPTIONS, "v4l2") as (video, stream):
        settled_s = time.monotonic() + _EXPOSURE_SETTLES_S
        for packet in video.demux(stream):
            if time.monotonic() >= settled_s and packet.size and not packet.is_corrupt:
                for frame in filter(is_whole, stream.decode(packet)):
                    return to_capture(frame)
    raise ImageError("the camera stopped before a whole frame came")
