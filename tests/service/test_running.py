"""`drawpoint run` on a good day."""

import json
import socket
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import psutil

from edge.messages.health import Health
from tests.support.broker import find_program
from tests.support.service import PREFIX, drawpoint, rock_jpeg
from tests.support.waiting import PATIENCE_S, wait_until


def test_files_become_summaries_once_each_across_a_restart(service, broker, subscriber):
    service.config |= {"version": 7, "overlay_width_px": 160}
    service.add_folder_camera("gone")
    service.report_bad_files_soon()
    service.drop("a.jpg", "b #1\n.JPG")
    service.start()
    first = subscriber.wait_for("summary", 2)[0]
    assert (first["site"], first["node"], first["camera"]) == ("north", "edge-01", "dp-1")
    assert (first["state"], first["file"], first["config_version"]) == ("measured", "a.jpg", 7)
    assert first["size_mm"]["p80"] > first["size_mm"]["p20"] > 0
    assert first["captured_at"].endswith("Z")
    service.drop("page.jpg", data=rock_jpeg()[:300] + b"\xff\xd9", camera="gone")
    assert subscriber.wait_for("gone/summary")[0]["state"] == "no_image"
    subscriber.wait_for_payload("gone/overlay", b"")

    process = psutil.Process(service.process.pid)
    peers = {c.raddr for p in (process, *process.children()) for c in p.net_connections()}
    assert peers == {("127.0.0.1", broker.port)}
    libraries = Path(f"/proc/{process.pid}/maps").read_text()
    assert "llvmlite" not in libraries
    assert "onnxruntime" not in libraries

    second = drawpoint("run", "--config", service.config_file)
    assert second.returncode == 2
    assert "another drawpoint is already running" in second.stderr
    assert subscriber.payloads("status") == [b"online"]
    assert service.stop() == 0
    subscriber.wait_for_payload("status", b"stopped")

    late = broker.subscribe()
    assert late.wait_for("dp-1/latest")[0]["seq"] == 2
    overlay = wait_until(lambda: late.payloads("dp-1/overlay"), "the overlay")[0]
    assert cv2.imdecode(np.frombuffer(overlay, np.uint8), cv2.IMREAD_COLOR).shape[1] == 160
    assert (service.state_dir / "frames/dp-1/000000000001.jpg").read_bytes() == rock_jpeg()

    del service.config["cameras"]["gone"]
    service.drop("c.jpg")
    service.start()
    summaries = subscriber.wait_for("summary", where=lambda s: s["file"] == "c.jpg")
    assert summaries[0]["seq"] == 4
    assert [s["seq"] for s in subscriber.json("summary")] == [1, 2, 3, 4]
    subscriber.wait_for_payload("gone/latest", b"")
    subscriber.wait_for("health", where=lambda h: h["outbox"]["seq"] == 4)
    assert Health.model_validate_json(subscriber.payloads("health")[-1]).problems == []
    command = [find_program("mosquitto_sub"), "-h", "127.0.0.1", "-p", str(broker.port), "-C", "1"]
    latest = subprocess.check_output([*command, "-t", f"{PREFIX}+/+/latest"], timeout=PATIENCE_S)
    assert json.loads(latest) == summaries[0]

    worker = service.worker()
    service.process.kill()
    subscriber.wait_for_payload("status", b"offline")
    service.close()
    wait_until(lambda: not worker.is_running() or worker.status() == "zombie", "the worker's end")


def test_commands_are_answered_and_a_retained_one_is_ignored(service, subscriber, tmp_path):
    measure = {"id": "old", "command": "measure", "camera": "live"}
    subscriber.publish(f"{PREFIX}command", measure, retain=True)
    service.add_sim_camera("live", interval_s=3600)
    service.start()
    subscriber.wait_for("summary")
    config = "--config", service.config_file

    assert json.loads(drawpoint("send", "measure", "live", *config).stdout)["seq"] == 2
    drawpoint("send", "snapshot", "live", "--out", tmp_path / "live.jpg", *config)
    assert cv2.imread(str(tmp_path / "live.jpg")).shape == (240, 320, 3)
    assert "replaying 2 summaries" in drawpoint("send", "replay", 1, *config).stdout
    subscriber.wait_for("summary", 4)
    assert subscriber.payloads("summary")[2:] == subscriber.payloads("summary")[:2]

    for command, cause in [
        (b"{", "Invalid JSON"),
        (b"[" * 2000, "at most 1000 bytes"),
        ({"id": 1, "command": "reboot"}, "'measure', 'snapshot' or 'replay'"),
        ({"command": "measure", "camera": "nope"}, "this node has dp-1, live"),
        ({"command": "measure", "camera": "dp-1"}, "measured as they appear"),
        ({"command": "snapshot", "camera": "dp-1"}, "no frame"),
        ({"command": "replay", "from_seq": 5, "to_seq": 4}, "not above"),
    ]:
        count = len(subscriber.payloads("reply"))
        subscriber.publish(f"{PREFIX}command", command)
        reply = subscriber.wait_for("reply", count + 1)[-1]
        assert not reply["ok"]
        assert cause in reply["reason"]
    ids = [reply.get("id") for reply in subscriber.json("reply")]
    assert "1" in ids
    assert "old" not in ids
    service.stop()
    assert "the node is stopped" in drawpoint("send", "replay", 1, *config).stderr


def test_it_is_ready_without_a_broker_and_delivers_when_one_comes(service, idle_broker, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd, ThreadPoolExecutor() as pool:
        name = f"drawpoint-test-{idle_broker.port}"
        systemd.bind(f"\0{name}")
        systemd.settimeout(PATIENCE_S)
        service.config["cameras"]["missing"] = {"source": "not-mounted"}
        service.drop("a.jpg")
        service.start(NOTIFY_SOCKET=f"@{name}", WATCHDOG_USEC="3000000", JOURNAL_STREAM="1:2")
        assert systemd.recv(999) == b"READY=1"
        assert systemd.recv(999) == b"WATCHDOG=1"
        stopping = pool.submit(list, iter(lambda: systemd.recv(999), b"STOPPING=1"))
        service.wait_for_log("<6>dp-1: a.jpg")
        service.wait_for_log("<4>missing: no_image: cannot read the folder")
        assert "<4>cannot connect to 127.0.0.1" in service.log

        subscriber = idle_broker.start().subscribe()
        assert subscriber.wait_for("dp-1/latest")[0]["file"] == "a.jpg"
        subscriber.wait_for("health", where=lambda h: h["outbox"]["depth"] == 0)
        service.process.terminate()
        assert any(line.startswith(b"STATUS=cannot connect") for line in stopping.result())
    assert service.process.wait(PATIENCE_S) == 0
    assert all(line.startswith("<") for line in service.log.splitlines())


def test_the_demo_can_end_by_itself():
    demo = drawpoint("demo", "--seconds", 0)
    assert (demo.returncode, demo.stderr) == (0, "")
