import pytest
from pydantic import ValidationError

from edge.cameras.settings import SourceSettings


@pytest.mark.parametrize(
    ("source", "kind"),
    [
        ("/srv/frames/dp-014", "folder"),
        ("frames", "folder"),
        ("/srv/clip.MP4", "video"),
        ("/dev/video0", "usb"),
        (" RTSP://camera/Main ", "rtsp"),
        ("https://[::1]:8443/a.jpg", "http"),
        ("sim://", "sim"),
    ],
)
def test_the_address_tells_the_kind(source, kind):
    assert SourceSettings(source=source).kind == kind


@pytest.mark.parametrize("typed", ["hunter2@#:1", "hunter2%40%23%3A1"])
def test_a_login_in_the_address_is_moved_out_of_it(typed):
    settings = SourceSettings(source=f"rtsp://admin:{typed}@camera:554/main")
    assert (settings.source, settings.user) == ("rtsp://camera:554/main", "admin")
    assert settings.read_password() == "hunter2@#:1"
    assert "hunter2" not in repr(settings) + settings.model_dump_json()


def test_path_and_query_are_not_shown():
    settings = SourceSettings(source="http://camera/snap?user=a&password=hunter2")
    assert settings.label == "http://camera"
    assert "hunter2" not in repr(settings)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("rtsp://admin:hunter2/1@camera/main", "cannot tell the login"),
        ("rtsp://admin:hunter2camera/main", "host and port"),
        ("rtps://admin:hunter2@camera", "starts with"),
        ("rtsp:/admin:hunter2@camera", "starts with"),
        ("rtps:/admin:hunter2@camera", "starts with"),
        ("rtsp//admin:hunter2@camera", "starts with"),
        ("rtps//admin:hunter2@camera", "starts with"),
        ("admin:hunter2@camera/main", "starts with"),
        ("http://admin:hunter2@/main", "no host"),
        ("http://camera/\r\nhunter2", "control character"),
        ("sim://a?p50=3", "takes only seed, p50_mm"),
        ("sim://a?p50_mm=0", "p50_mm: .* greater"),
    ],
)
def test_a_mistyped_address_is_refused_without_being_shown(source, cause):
    with pytest.raises(ValidationError, match=cause) as raised:
        SourceSettings(source=source)
    assert "hunter2" not in str(raised.value)


def test_two_logins_are_refused():
    with pytest.raises(ValidationError, match="give it once"):
        SourceSettings(source="rtsp://a:b@camera", password_env="CAMERA")
