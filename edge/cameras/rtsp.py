"""RTSP: connect, take the first whole keyframe, hang up. An open stream would queue old frames."""

from urllib.parse import quote

import av
import av.logging

from edge.cameras.capture import Capture, Request
from edge.cameras.ffmpeg import is_whole, open_video, to_capture
from edge.errors import ImageError

_OPTIONS = {
    # UDP loses packets, and the decoder paints over the holes.
    "rtsp_transport": "tcp",
    "allowed_media_types": "video",
    # While FFmpeg studies a stream, the first frame grows old.
    "probesize": "32",
    "fpsprobesize": "0",
    # A camera on a slow link drops packets even over TCP. With a queue, FFmpeg logs each gap.
    "reorder_queue_size": "2",
}
_MAX_DAMAGED_KEYFRAMES = 3


def fetch(request: Request) -> Capture:
    address = request.source
    if request.user is not None:
        login = f"{quote(request.user, safe='')}:{quote(request.password, safe='')}@"
        address = address.replace("://", f"://{login}", 1)
    av.logging.set_level(av.logging.WARNING)
    av.logging.set_skip_repeated(False)
    with av.logging.Capture() as log, open_video(request, address, _OPTIONS) as (video, stream):
        damaged, gap_before = 0, False
        for packet in video.demux(stream):
            # The parser reads one frame ahead, so a gap may belong to this frame or the next.
            gap = any("RTP: missed" in message for _, _, message in log)
            log.clear()
            if packet.is_keyframe:
                if not (gap or gap_before) and (frame := _decode_alone(stream, packet)):
                    return to_capture(frame)
                damaged += 1
                if damaged == _MAX_DAMAGED_KEYFRAMES:
                    raise ImageError("its frames arrive damaged; lower the camera's bit rate")
            gap_before = gap
    raise ImageError("the stream ended before a whole frame came")


def _decode_alone(
    stream: av.VideoStream, keyframe: "av.Packet[av.VideoStream]"
) -> av.VideoFrame | None:
    try:
        frames = [*stream.decode(keyframe), *stream.decode(None)]
    except av.InvalidDataError:
        frames = []
    stream.codec_context.flush_buffers()
    return next((frame for frame in frames if frame.key_frame and is_whole(frame)), None)
