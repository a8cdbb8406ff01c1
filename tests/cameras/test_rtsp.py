import time

import pytest

from edge.cameras import open_source
from edge.cameras.settings import SourceSettings
from edge.cameras.source import SourceError
from tests.cameras.rtsp_camera import PASSWORD, USER, RtspCamera, picture_number
from tests.support.broker import free_port


@pytest.fixture(scope="module")
def camera(tmp_path_factory):
    with RtspCamera(tmp_path_factory.mktemp("rtsp")) as camera:
        yield camera


def connect(url, **keys):
    return open_source(SourceSettings(source=url, **{"user": USER, "password": PASSWORD} | keys))


@pytest.mark.parametrize("codec", ["h264", "h265"])
def test_each_frame_was_taken_after_it_was_asked_for(camera, codec):
    source = connect(camera.url(codec))
    for _ in range(2):
        time.sleep(0.6)
        newest = max(camera.sent_at_s)
        frame = source.grab()
        number = picture_number(frame.picture)
        assert number >= newest
        assert frame.captured_at.timestamp() >= camera.sent_at_s[number]
        assert frame.picture[140, 100] == pytest.approx([0, 0, 200], abs=12)


def test_a_login_typed_into_the_address_works(camera):
    url = camera.url("h264").replace("://", f"://{USER}:{PASSWORD}@")
    assert open_source(SourceSettings(source=url)).grab().picture.shape == (180, 320, 3)


def test_a_wrong_password_is_a_refused_login_and_is_not_shown(camera, capfd):
    with pytest.raises(SourceError, match="login refused") as raised:
        connect(camera.url("h264?token=hunter2"), password="hunter2").grab()
    assert raised.value.login_refused
    assert "hunter2" not in repr(raised.value) + "".join(capfd.readouterr())


def test_a_frozen_server_gives_no_frame_until_it_thaws(camera):
    with camera.frozen(), pytest.raises(SourceError, match="no frame within 1 s") as raised:
        connect(camera.url("h264"), timeout_s=1).grab()
    assert not raised.value.login_refused
    assert picture_number(connect(camera.url("h264")).grab().picture) in camera.sent_at_s


def test_a_keyframe_that_lost_a_packet_is_never_returned(camera):
    with camera.lossy_url("h265") as url, pytest.raises(SourceError, match="arrive damaged"):
        connect(url).grab()


def test_a_wrong_path_and_a_closed_port_are_named(camera):
    with pytest.raises(SourceError, match="404"):
        connect(camera.url("other")).grab()
    with pytest.raises(SourceError, match="Connection refused"):
        connect(f"rtsp://127.0.0.1:{free_port()}/").grab()


def test_the_service_outlasts_a_frozen_server_and_a_wrong_password(camera, service, subscriber):
    def summaries(name, **expected):
        return subscriber.wait_for(f"{name}/summary", **expected)

    url = camera.url("h264")
    service.config["cameras"] = {
        "right": {"source": url, "user": USER, "password_env": "P", "timeout_s": 2},
        "wrong": {"source": url.replace("://", f"://{USER}:hunter2@")},
    }
    for settings in service.config["cameras"].values():
        settings["interval_s"] = 0.2
    service.start(P=PASSWORD)
    assert "login refused" in summaries("wrong")[0]["reason"]
    summaries("right", where=lambda summary: summary["state"] != "no_image")
    with camera.frozen():
        seq = summaries("right")[-1]["seq"]
        *_, frozen = summaries("right", where=lambda s: s["seq"] > seq and "timed out" in str(s))
    summaries("right", where=lambda s: s["seq"] > frozen["seq"] and s["state"] != "no_image")
    assert service.stop() == 0
    assert len(summaries("wrong")) == 1
    said = service.log.encode() + b"".join(message.payload for message in subscriber.messages)
    assert b"hunter2" not in said and PASSWORD.encode() not in said
