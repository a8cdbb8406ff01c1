"""`drawpoint run` on a bad day: each fault ends in recovery or in a clear state."""

import http.server
import resource
import signal
import socket
import threading
from datetime import datetime

from edge.model_file import DEFAULT_PATH
from tests.support.outages import deliver_through_outages
from tests.support.service import PREFIX, rock_jpeg
from tests.support.waiting import wait_until


def wait_for_problem(subscriber, text):
    return subscriber.wait_for("health", where=lambda h: text in " ".join(h["problems"]))[-1]


def test_no_summary_is_lost_through_kills_and_outages(service, idle_broker):
    result = deliver_through_outages(service, idle_broker, files=80, kills=3, outages=3)
    assert (result.missing, result.measured_twice, result.altered) == (0, 0, 0)
    assert result.seqs == list(range(1, 81))


def test_a_frame_that_hangs_or_crashes_the_worker_harms_no_other(service, subscriber):
    service.config["budget_s"] = 3
    service.add_folder_camera("dp-2")
    service.drop("1-hang.jpg", data=rock_jpeg() + b"hang")
    service.drop("2-crash.jpg", data=rock_jpeg() + b"crash")
    service.drop("3.jpg")
    service.drop("other-1.jpg", "other-2.jpg", camera="dp-2")
    service.start(faults=True)
    summaries = {s["file"]: s for s in subscriber.wait_for("summary", 5)}
    assert {file: s["state"] for file, s in summaries.items() if s["size_mm"] is None} == {
        "1-hang.jpg": "over_budget",
        "2-crash.jpg": "no_image",
    }
    assert "crashed twice" in summaries["2-crash.jpg"]["reason"]
    health = subscriber.wait_for("health", where=lambda h: h["outbox"]["seq"] == 5)[-1]
    assert (health["worker"]["restarts"], health["worker"]["over_budget"]) == (3, 1)


def test_overload_is_shared_fairly_and_a_dead_camera_delays_none(service, subscriber):
    names = [f"live-{n}" for n in range(6)]
    for name in names:
        service.add_sim_camera(name, interval_s=0.01, width_px=160)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        address = f"http://127.0.0.1:{silent.getsockname()[1]}/"
        service.config["cameras"]["dead"] = {"source": address, "timeout_s": 300}
        service.start()
        cameras = [s["camera"] for s in subscriber.wait_for("summary", 30)]
        health = wait_for_problem(subscriber, "overloaded")
        assert service.stop() == 0
    counts = [cameras.count(name) for name in names]
    assert min(counts) >= 3
    assert "dead" not in cameras
    assert health["overloaded"]
    assert any(camera["skipped"] for camera in health["cameras"].values())


def test_a_refused_camera_login_is_not_tried_again(service, subscriber):
    logins = []

    class Locked(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            logins.extend(self.headers.get_all("Authorization", []))
            self.send_response_only(401)
            self.send_header("WWW-Authenticate", 'Basic realm="camera"')
            self.end_headers()

    with http.server.HTTPServer(("127.0.0.1", 0), Locked) as camera:
        threading.Thread(target=camera.serve_forever, args=[0.05], daemon=True).start()
        source = f"http://viewer:hunter2@127.0.0.1:{camera.server_port}/"
        service.config["cameras"]["locked"] = {"source": source, "interval_s": 0.01}
        service.start()
        assert subscriber.wait_for("summary")[0]["state"] == "no_image"
        subscriber.publish(f"{PREFIX}command", {"command": "measure", "camera": "locked"})
        assert "next try in 31 min" in subscriber.wait_for("reply")[0]["reason"]
        subscriber.wait_for("health", where=lambda h: (h["cameras"]["locked"]["age_s"] or 0) > 1.5)
        camera.shutdown()
    assert len(logins) == 1
    assert "hunter2" not in service.log + str([m.payload for m in subscriber.messages])


def test_a_wrong_broker_password_is_cured_by_correcting_its_file(service, idle_broker):
    subscriber = idle_broker.start(users={"edge": "right"}).subscribe()
    (service.folder / "password").write_text("hunter2\n")
    service.config["mqtt"] |= {"user": "edge", "password_file": "password"}
    service.drop("a.jpg")
    service.start()
    service.wait_for_log("the broker refused the login: Not authorized")
    (service.folder / "password").write_text("right\n")
    assert subscriber.wait_for("summary")[0]["seq"] == 1
    assert "hunter2" not in service.log


def test_a_full_disk_loses_nothing(service, subscriber):
    service.add_sim_camera("live", interval_s=0.1, width_px=160)
    service.start()
    subscriber.wait_for("summary")
    # From here on every write to a file fails.
    limits = resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, (0, limits[1]))
    service.drop("a.jpg", "b.jpg")
    wait_for_problem(subscriber, "summaries wait in memory")
    outbox = subscriber.wait_for("health", where=lambda h: h["outbox"]["unstored"] > 4)[-1][
        "outbox"
    ]
    resource.prlimit(service.process.pid, resource.RLIMIT_FSIZE, limits)
    subscriber.wait_for("dp-1/summary", 2)
    summaries = subscriber.wait_for("summary", outbox["seq"] + outbox["unstored"])
    assert [s["seq"] for s in summaries] == list(range(1, len(summaries) + 1))
    assert [s["file"] for s in summaries if s["file"]] == ["a.jpg", "b.jpg"]
    # Frames taken while the disk was full are among them.
    full_until = max(h["at"] for h in subscriber.json("health") if h["outbox"]["unstored"])
    assert summaries[outbox["seq"] + 2]["captured_at"][:19] <= full_until[:19]


def test_a_damaged_database_and_a_missing_model_are_reported(service, subscriber):
    service.state_dir.mkdir()
    (service.state_dir / "state.db").write_bytes(b"rubbish" * 1000)
    service.config["model"] = "site.dpm"
    service.drop("a.jpg")
    service.start()
    wait_for_problem(subscriber, "the old one is in damaged-1")
    wait_for_problem(subscriber, "nothing can be measured")
    (service.folder / "site.dpm").symlink_to(DEFAULT_PATH)
    assert subscriber.wait_for("summary")[0]["state"] == "measured"


def test_a_clock_stepped_either_way_changes_only_the_time_stamps(service, subscriber):
    year_s = 365 * 86400
    service.add_sim_camera("live", interval_s=0.5)
    service.start(faults=True, CLOCK_STEPS=f"{-year_s} {2 * year_s}")
    start = datetime.fromisoformat(subscriber.wait_for("summary")[0]["captured_at"])

    def years_off(summary):
        moment = datetime.fromisoformat(summary["captured_at"])
        return round((moment - start).total_seconds() / year_s)

    for step_years, years in ((-1, -1), (2, 1)):
        service.process.send_signal(signal.SIGUSR1)
        subscriber.wait_for("summary", 2, where=lambda s, years=years: years_off(s) == years)
        health = subscriber.json("health")[-1]
        assert round(health["clock"]["last_step_s"] / year_s) == step_years
    summaries = subscriber.json("summary")
    assert [s["seq"] for s in summaries] == list(range(1, len(summaries) + 1))
    assert {s["state"] for s in summaries} == {"measured"}
    assert len(summaries) <= health["uptime_s"] / 0.5 + 3
    wait_until(lambda: subscriber.json("latest")[-1]["seq"] >= len(summaries), "latest")
