"""RTSP: connect, take the first whole keyframe, hang up. An open stream would queue old frames."""

from urllib.parse import quote

import av

from edge.cameras.capture import Capture, Request
from edge.cameras.ffmpeg import open_video, to_capture
from edge.errors import ImageError

_OPTIONS = {
    # UDP loses packets, and the decoder paints over the holes.
    "rtsp_transport": "tcp",
    "allowed_media_types": "video",
    # While FFmpeg studies a stream, the first frame grows old.
    "probesize": "32",
    "fpsprobesize": "0",
}


def fetch(request: Request) -> Capture:
    address = request.source
    if request.user is not None:
        login = f"{quote(request.user, safe='')}:{quote(request.password, safe='')}@"
        address = address.replace("://", f"://{login}", 1)
    with open_video(request, address, _OPTIONS) as (video, stream):
        for packet in video.demux(stream):
            if not packet.is_keyframe or packet.is_corrupt:
                continue
            try:
                frames = [*stream.decode(packet), *stream.decode(None)]
            except av.InvalidDataError:
                frames = []
            if frames and not frames[0].is_corrupt:
                return to_capture(frames[0])
            stream.codec_context.flush_buffers()
    raise ImageError("the stream ended before a whole frame came")
