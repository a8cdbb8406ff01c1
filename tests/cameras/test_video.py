import re
from types import SimpleNamespace

import av
import numpy as np
import pytest

from edge.cameras import isolated, open_source
from edge.cameras.settings import SourceSettings
from edge.cameras.source import SourceError
from tests.cameras.rtsp_camera import numbered_picture, picture_number


def record(path, degrees=0):
    """Four seconds at ten frames each, in rows that do not end on a word boundary."""
    with av.open(path, "w") as video:
        stream = video.add_stream("libx264", 10, {"g": "10"})
        stream.codec_context.height, stream.codec_context.width = 180, 318
        if degrees:
            stream.set_display_rotation(degrees)
        for number in range(40):
            picture = np.ascontiguousarray(numbered_picture(number)[:, :318])
            video.mux(stream.encode(av.VideoFrame.from_ndarray(picture, "bgr24")))
        video.mux(stream.encode(None))
    return SourceSettings(source=str(path))


@pytest.mark.parametrize("name", ["a b%d:#.MP4", "a.mkv", "a.ts"])
def test_a_video_plays_in_real_time_and_starts_over(tmp_path, name, monkeypatch):
    clock = SimpleNamespace(monotonic=iter([0, 2.55, 7.95]).__next__)
    monkeypatch.setattr(isolated, "time", clock)
    source = open_source(record(tmp_path / name))
    assert [picture_number(source.grab().picture) for _ in range(2)] == [25, 39]


def test_a_video_from_a_turned_phone_is_upright(tmp_path):
    picture = open_source(record(tmp_path / "a.mp4", degrees=90)).grab().picture
    assert picture.shape == (318, 180, 3)
    assert picture[100, 170] == pytest.approx([0, 0, 200], abs=12)


def test_a_playlist_under_a_videos_name_is_not_followed(tmp_path):
    record(tmp_path / "other.mkv")
    (tmp_path / "a.mp4").write_text("ffconcat version 1.0\nfile other.mkv\n")
    with pytest.raises(SourceError, match="Invalid"):
        open_source(SourceSettings(source=str(tmp_path / "a.mp4"))).grab()


@pytest.mark.parametrize(
    ("codec", "options", "metadata"),
    [
        ("libx264", {"x264-params": "slices=3"}, b"\x06"),
        ("libx265", {"x265-params": "slices=3:log-level=none"}, b"\x4e\x01"),
    ],
)
def test_a_lost_slice_spoils_a_frame_but_sloppy_metadata_does_not(
    tmp_path, codec, options, metadata
):
    def grab_after(change):
        with av.open(tmp_path / "a.ts", "w") as video:
            stream = video.add_stream(codec, 10, options)
            stream.codec_context.height, stream.codec_context.width = 180, 320
            frame = av.VideoFrame.from_ndarray(numbered_picture(5), "bgr24")
            (whole,) = [*stream.encode(frame), *stream.encode(None)]
            data = bytes(whole)
            slices = [found.start() for found in re.finditer(b"\0\0\1", data)][-3:]
            packet = av.Packet(change(data, slices))
            packet.stream, packet.pts, packet.dts, packet.is_keyframe = stream, 0, 0, True
            packet.time_base = whole.time_base
            video.mux(packet)
        return open_source(SourceSettings(source=str(tmp_path / "a.ts"))).grab()

    sloppy = b"\0\0\1" + metadata + b"\xff\xfe\x22cut\x80"
    frame = grab_after(lambda data, at: data[: at[0]] + sloppy + data[at[0] :])
    assert picture_number(frame.picture) == 5
    with pytest.raises(SourceError, match="damaged"):
        grab_after(lambda data, at: data[: at[2]])
