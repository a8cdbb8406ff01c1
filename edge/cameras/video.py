"""A video file that stands in for a camera: it plays in real time, over and over."""

import av

from edge.cameras.capture import Capture, Request
from edge.cameras.ffmpeg import is_whole, open_video, to_capture
from edge.errors import ImageError

# A playlist under a video's name must not lead to other files or hosts.
_OPTIONS = {"protocol_whitelist": "file", "format_whitelist": "avi,matroska,mov,mpeg,mpegts"}


def fetch(request: Request) -> Capture:
    with open_video(request, f"file:{request.source}", _OPTIONS) as (video, stream):
        start_s = (video.start_time or 0) / av.time_base
        length_s = (video.duration or 0) / av.time_base
        wanted_s = start_s + (request.elapsed_s % length_s if length_s else 0)
        # A file without an index is entered between keyframes; then go in earlier.
        for lead_s in (0, 10, length_s):
            video.seek(int((wanted_s - lead_s) * av.time_base))
            shown = None
            for frame in video.decode(stream):
                if (frame.time or 0) > wanted_s and (shown is not None or lead_s < length_s):
                    break
                if shown is not None or frame.key_frame:
                    shown = frame
            if shown is not None and is_whole(shown):
                return to_capture(shown)
    raise ImageError("the video is damaged or holds no frame")
