import os
import shutil
import time
from types import SimpleNamespace

import pytest
import yaml

from edge.doctor import examine, machine
from tests.support.service import PREFIX, drawpoint


@pytest.fixture
def findings(service, monkeypatch):
    monkeypatch.setattr(machine, "is_synchronized", lambda: True)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=10**11))

    def findings():
        service.config_file.write_text(yaml.safe_dump(service.config))
        found = list(examine(service.config_file))
        assert all(finding.advice for finding in found if finding.verdict != "ok")
        return {finding.subject: f"{finding.verdict}: {finding.fact}" for finding in found}

    return findings


def test_a_sound_node_passes_and_is_left_as_it_was(findings, service, subscriber):
    service.drop("a.jpg")
    found = findings()
    assert list(found) == ["config", "disk", "clock", "broker", "rights", "model", "camera dp-1"]
    assert all(line.startswith("ok") for line in found.values()), found
    assert "P80" in found["camera dp-1"]
    assert not service.state_dir.exists()
    subscriber.wait_for("doctor")
    assert [message.topic for message in subscriber.messages] == [f"{PREFIX}camera/dp-1/doctor"]


def test_each_fault_is_named(findings, service, idle_broker):
    service.add_folder_camera("empty")
    service.drop("a.jpg", data=b"<html>")
    service.config["cameras"]["gone"] = {"source": "gone"}
    service.config["cameras"]["dead"] = {"source": f"http://u:hunter2@127.0.0.1:{idle_broker.port}"}
    service.state_dir.write_text("a file")
    service.config_file.touch()
    service.config_file.chmod(0o644)
    found = findings()
    for subject, verdict, cause in [
        ("secrets", "warn", "readable by all"),
        ("disk", "FAIL", "cannot write"),
        ("broker", "FAIL", "Connection refused"),
        ("camera dp-1", "FAIL", "web page"),
        ("camera empty", "warn", "no picture yet"),
        ("camera gone", "FAIL", "No such file"),
        ("camera dead", "FAIL", "Connection refused"),
    ]:
        assert found[subject].startswith(verdict) and cause in found[subject]
    assert "hunter2" not in str(found)


def test_a_denied_publish_is_found_where_the_protocol_tells(findings, service, idle_broker):
    idle_broker.start(acl="topic read #\n")
    assert findings()["rights"].startswith("FAIL: the broker refused drawpoint/north")
    service.config["mqtt"]["protocol"] = "3.1.1"
    assert findings()["rights"].startswith("warn: MQTT 3.1.1")


def test_a_full_disk_a_late_clock_and_a_damaged_model_are_found(findings, service, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
    service.state_dir.mkdir()
    (service.state_dir / "seq").touch()
    os.utime(service.state_dir / "seq", (0, time.time() + 3600))
    service.config["model"] = "node.yaml"
    found = findings()
    assert found["disk"].startswith("FAIL: 0.0 GB free")
    assert "before the last summary" in found["clock"]
    assert found["model"].startswith("FAIL")


def test_the_command_exits_with_1_and_says_what_to_do(tmp_path):
    (tmp_path / "node.yaml").write_text("site: north\nnod: edge-01\n")
    result = drawpoint("doctor", "--config", tmp_path / "node.yaml")
    assert (result.returncode, result.stderr) == (1, "")
    assert "node.yaml:2: unknown key 'nod'" in result.stdout
    assert "-> Correct the file" in result.stdout
