"""What a pushed document may and may not do with the node's secrets and files."""

import copy
import json

import pytest

from edge.cameras import open_source
from edge.cameras.folder import newest_picture
from edge.config.loading import parse_config_file
from edge.config.record import Record, in_force, load_record, save_record
from edge.config.resolving import resolve
from edge.config.sharing import differences, for_pushing, for_reporting
from edge.errors import ConfigError, ImageError

OWN = """
site: north
node: edge-01
state_dir: state
mqtt: {host: broker, user: node, password: hunter2, ca_file: broker.pem}
updates: {trust: broker, folders: [allowed]}
shifts: {starts: [6:00, 17:30]}
cameras:
  010: {source: "rtsp://viewer:hunter2@cam-1/Streaming/Channels/101", interval_s: 1e2}
  no: {source: "http://cam-2/snap.cgi?usr=admin&pwd=hunter2"}
  path: {source: "rtsp://cam-3/admin/hunter2/live"}
  tls: {source: "https://cam-4/image.jpg", user: u, password_file: hunter2, ca_file: cam.pem}
  env: {source: "rtsp://cam-5/live", user: u, password_env: hunter2}
  drop: {source: drop, alarms: {oversize: {limit_mm: 900}}}
"""


@pytest.fixture
def local(tmp_path):
    (tmp_path / "allowed").mkdir()
    return own_file(OWN, tmp_path)


def own_file(text, folder):
    return parse_config_file(text.encode(), name="node.yaml", folder=folder)


def edited(local, camera, **keys):
    document = copy.deepcopy(for_reporting(local.data))
    (document["cameras"].setdefault(camera, {}) if camera else document).update(keys)
    return document


def test_a_report_holds_no_secret_and_comes_back_as_the_same_config(local):
    document = for_reporting(local.data)
    assert "hunter2" not in json.dumps(document)
    assert document["cameras"]["010"] == {
        "source": "rtsp://cam-1/Streaming/Channels/101",
        "user": "viewer",
        "interval_s": 100,
    }
    assert resolve(json.loads(json.dumps(for_pushing(document))), local) == (local.config, [])


@pytest.mark.parametrize(
    "source",
    [
        "http://cam/snap.cgi?usr=admin&pwd=x",
        "rtsp://cam/user=admin_password=x_channel=1",
        "http://cam/a?%70assword=x",
        "rtsp://cam:7447/a1B2c3D4e5F6g7H8",
        "rtsp://u:x@cam/u/x/live",
    ],
)
def test_an_address_with_a_secret_is_never_pushed(source):
    with pytest.raises(ConfigError, match="must not cross the broker"):
        for_pushing({"site": "a", "node": "b", "cameras": {"c": {"source": source}}})


def test_another_stream_of_the_same_camera_keeps_its_password(local):
    document = edited(local, "new", source="rtsp://CAM-1/Streaming/Channels/201", user="viewer")
    assert resolve(document, local).config.cameras["new"].read_password() == "hunter2"


@pytest.mark.parametrize(
    ("camera", "keys", "cause"),
    [
        ("010", {"source": "rtsp://other/live"}, "goes only where"),
        ("010", {"source": "rtsp://cam-1:8554/live"}, "goes only where"),
        ("010", {"source": "http://cam-1/live"}, "goes only where"),
        ("env", {"source": "rtsp://cam-5.example/live"}, "goes only where"),
        ("no", {"source": "http://other/<local>"}, "goes only where"),
        ("new", {"source": "http://cam-2/<local>"}, "needs this id"),
        ("tls", {"source": "http://cam-4/image.jpg"}, "goes only where"),
        ("tls", {"verify_tls": False}, "goes only where"),
        ("tls", {"ca_file": None}, "goes only where"),
        ("tls", {"ca_file": "allowed/mine.pem"}, "goes only where"),
        ("new", {"source": "http://broker/", "user": "node"}, "goes only where"),
        ("new", {"source": "http://x/", "user": "u", "password_file": "hunter2"}, "local only"),
        ("new", {"source": "http://x/", "user": "u", "password_env": "HOME"}, "local only"),
        ("new", {"source": "http://x/", "user": "u", "password_credential": "a"}, "local only"),
        ("new", {"source": "http://u:p@x/"}, "local only"),
        ("new", {"source": "https://x/", "ca_file": "broker.pem"}, "outside the folders"),
        ("new", {"source": "/etc"}, "outside the folders"),
        ("new", {"source": "~"}, "outside the folders"),
        ("new", {"source": "allowed/../state"}, "outside the folders"),
        ("new", {"source": "allowed-not"}, "outside the folders"),
        ("new", {"source": "private.mp4"}, "outside the folders"),
        ("new", {"source": "/dev/v4l/../sda"}, "outside the folders"),
    ],
)
def test_a_secret_stays_with_its_host_and_a_file_within_the_folders(local, camera, keys, cause):
    config, faults = resolve(edited(local, camera, **keys), local)
    assert camera not in config.cameras
    assert len(faults) == 1 and cause in faults[0] and "hunter2" not in faults[0]


@pytest.mark.parametrize(
    "keys",
    [{key: {}} for key in ("mqtt", "sparkplug", "metrics", "console", "updates")]
    + [{"state_dir": "allowed"}, {"model": "hunter2"}, {"model": "/etc/passwd"}],
    ids=str,
)
def test_local_keys_and_foreign_models_are_refused(local, keys):
    with pytest.raises(ConfigError, match=r"local only|outside the folders"):
        resolve(edited(local, None, **keys), local)


@pytest.mark.parametrize("name", ["a.jpg", "a.mp4"])
def test_a_link_made_later_does_not_lead_out_of_the_folders(local, tmp_path, name):
    source = "allowed" if name == "a.jpg" else "allowed/a.mp4"
    camera = resolve(edited(local, "new", source=source), local).config.cameras["new"]
    (tmp_path / name).write_bytes(b"\xff\xd8\xff private \xff\xd9")
    (tmp_path / "allowed" / name).symlink_to(tmp_path / name)
    with pytest.raises(ImageError, match="a link leads out"):
        newest_picture(camera) if name == "a.jpg" else open_source(camera).grab()


def test_the_higher_version_is_in_force_and_passwords_always_come_from_the_file(local, tmp_path):
    record = Record(format=1, pushed=True, document=edited(local, None, version=3, budget_s=9))
    same = in_force(own_file(OWN.replace("hunter2@", "new@") + "version: 3", tmp_path), record)
    assert (same.config.budget_s, same.config.cameras["010"].read_password()) == (9, "new")
    higher = in_force(own_file(OWN + "version: 4", tmp_path), record)
    assert (higher.pushed, higher.config.budget_s) == (False, 300)
    moved = in_force(own_file(OWN.replace("cam-5", "cam-6"), tmp_path), record)
    assert "env" not in moved.config.cameras and "cameras.env" in moved.problems[0]


def test_a_damaged_record_measures_nothing_and_a_newer_one_is_refused(local, tmp_path):
    save_record(tmp_path, Record(format=2, pushed=False, document=None))
    with pytest.raises(ConfigError, match="needs a newer drawpoint"):
        load_record(tmp_path)
    (tmp_path / "config.json").write_bytes(bytes(100))
    current = in_force(local, load_record(tmp_path))
    assert not current.config.cameras and "damaged" in current.problems[0]


def test_differences_name_each_value():
    old = {"version": 1, "a": {"b": 1, "c": [1]}, "d": 2}
    new = {"version": 2, "a": {"b": 1.5, "c": [1]}, "e": "x"}
    assert differences(old, new) == ["~ a.b: 1 -> 1.5", "- d: 2", '+ e: "x"']
