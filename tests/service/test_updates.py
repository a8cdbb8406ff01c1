"""Pushes and reloads, against a real service and a real broker."""

import json
import signal
from dataclasses import replace

import jsonschema
import yaml

from edge.config.pushed_model import PushedModel
from edge.config.record import load_in_force
from edge.config.reference import reference_files
from edge.messages.config import Reported
from edge.model_file import DEFAULT_PATH, load_model, save_model
from edge.pushing import seal
from tests.support.broker import free_port
from tests.support.command import command  # noqa: F401
from tests.support.service import PREFIX
from tests.support.updates import Engineer, write_blind_model
from tests.support.waiting import wait_until

# ruff: noqa: F811
DESIRED = f"{PREFIX}config/desired"


def answer_to(subscriber, act):
    count = len(subscriber.json("config/reported"))
    act()
    return subscriber.wait_for("config/reported", count + 1)[-1]


def offer(subscriber, payload, retain=False):
    return answer_to(subscriber, lambda: subscriber.publish(DESIRED, payload, retain))


def reload(subscriber, service):
    service.config_file.write_text(yaml.safe_dump(service.config))
    return answer_to(subscriber, lambda: service.process.send_signal(signal.SIGHUP))


def measure(subscriber, service, name):
    service.drop(name)
    return subscriber.wait_for("summary", where=lambda summary: summary["file"] == name)[0]


def test_a_change_is_checked_tried_and_kept(service, subscriber, command, tmp_path):
    engineer, nowhere = Engineer(service), f"127.0.0.1:{free_port()}"
    service.config["cameras"]["dead"] = {"source": f"http://u:hunter2@{nowhere}/a?pwd=hunter2"}
    service.start()
    before = measure(subscriber, service, "a.jpg")
    with_config = ["--config", service.config_file]

    document = yaml.safe_load(command("config", "get", *with_config)[1])
    document["cameras"]["dp-1"]["scale"]["mm_per_px"] = 20
    (tmp_path / "edited.yaml").write_text(yaml.safe_dump(document))
    status, output, _ = command("config", "push", tmp_path / "edited.yaml", *with_config)
    assert status == 0 and "~ cameras.dp-1.scale.mm_per_px: 10 -> 20" in output
    after = measure(subscriber, service, "b.jpg")
    assert after["config_version"] == 1 and after["size_mm"]["top"] > 1.9 * before["size_mm"]["top"]
    assert load_in_force(service.config_file).config.cameras["dead"].read_password() == "hunter2"
    assert "pushed version 1 is in force" in command("config", "check", service.config_file)[1]
    # A camera that was started again would have failed again at once.
    assert len(subscriber.wait_for("dead/summary")) == 1

    first = subscriber.payloads("config/desired")[0]
    current = engineer.fetch()
    forged = Reported(**dict(current) | {"document": current.document | {"budget_s": 1}})
    for payload, cause in [
        (first, "replayed"),
        (seal(document, None, engineer.key), "older"),
        (seal(forged.document | {"version": 2}, forged, engineer.key), "another config"),
        (json.dumps(document | {"version": 999}), "unsigned"),
        (first.replace(b":20", b":21"), "altered"),
        (seal(document | {"node": "b", "version": 999}, None, engineer.key), "another node"),
        (b" " * 3_000_000, "too large"),
        (b"{", "malformed"),
    ]:
        report = offer(subscriber, payload)
        assert report["status"] == "rejected" and cause in report["reason"]
        assert (report["version_in_force"], report["next_version"]) == (1, 2)
    report = offer(subscriber, seal(document | {"version": 2, "budget": 1}, None, engineer.key))
    assert "did you mean 'budget_s'" in report["reason"]

    report = engineer.push({"dp-1": {"source": f"rtsp://{nowhere}/live"}})
    assert (report.status, report.version, report.version_in_force) == ("rolled_back", 3, 1)
    assert "camera dp-1" in report.reason
    assert "another shape" in engineer.push({"dp-1": {"frame_px": [100, 900]}}).reason
    assert "over the new budget_s" in engineer.push(budget_s=0.0001).reason
    assert measure(subscriber, service, "c.jpg")["config_version"] == 1
    report = engineer.push({"dead": {"timeout_s": 2}})
    assert report.status == "applied" and "still gives none" in report.reason
    assert command("config", "rollback", *with_config)[0] == 0
    assert "timeout_s" not in engineer.fetch().document["cameras"]["dead"]

    for _ in range(300):
        subscriber.publish(DESIRED, b"junk")
    assert engineer.push(budget_s=200).status == "applied"
    audit = engineer.audit()
    assert len(audit) < 120 and audit[-1]["changes"] == ["+ budget_s: 200"]
    assert len(audit) + audit[-1]["unlisted_refusals"] == 1 + 1 + 9 + 5 + 300 + 1

    seqs = [summary["seq"] for summary in subscriber.json("summary")]
    assert seqs == list(range(1, len(seqs) + 1))
    stored = [(service.state_dir / name).read_bytes() for name in ("audit.jsonl", "config.json")]
    assert b"hunter2" not in b"".join([*stored, *(m.payload for m in subscriber.messages)])
    schemas = reference_files()
    for topic in ("summary", "health", "reported"):
        jsonschema.validate(
            subscriber.json(topic)[-1], json.loads(schemas[f"schemas/{topic}.json"])
        )


def test_a_node_catches_up_and_the_higher_version_wins(service, subscriber, command):
    engineer = Engineer(service)
    service.start()
    subscriber.wait_for("config/reported")
    service.config["cameras"]["dp-1"]["interval_s"] = 7
    assert reload(subscriber, service)["document"]["cameras"]["dp-1"]["interval_s"] == 7
    service.config["cameras"]["dp-1"]["source"] = "missing"
    assert reload(subscriber, service)["status"] == "rolled_back"
    service.config["cameras"]["dp-1"]["source"] = "dp-1"
    service.config["budget"] = 1
    assert "node.yaml:1: unknown key" in reload(subscriber, service)["reason"]
    del service.config["budget"]
    assert reload(subscriber, service)["status"] == "applied"

    assert service.stop() == 0
    assert engineer.push(budget_s=100) is None
    assert command("config", "push", service.config_file)[0] == 3
    service.start()
    subscriber.wait_for("config/reported", where=lambda report: report["version_in_force"] == 2)
    measure(subscriber, service, "a.jpg")
    entries = len(engineer.audit())
    service.stop(signal.SIGKILL)
    subscriber.wait_for_payload("status", b"offline")
    service.start()
    assert measure(subscriber, service, "b.jpg")["config_version"] == 2
    assert (engineer.fetch().status, len(engineer.audit())) == ("applied", entries)

    service.config["budget_s"] = 50
    report = reload(subscriber, service)
    assert report["status"] == "rejected" and "higher `version`" in report["reason"]
    service.config |= {"version": 3, "updates": {"trust": "broker"}}
    service.config["mqtt"]["keepalive_s"] = 10
    report = reload(subscriber, service)
    assert report["document"]["budget_s"] == 50 and "mqtt takes effect" in report["reason"]

    plain = report["document"] | {"version": 4, "cameras": {}}
    assert "local only" in offer(subscriber, plain | {"state_dir": "/"})["reason"]
    assert offer(subscriber, plain, retain=True)["status"] == "applied"
    subscriber.wait_for_payload("dp-1/latest", b"")


def test_a_model_is_checked_tried_and_kept(service, subscriber, command, tmp_path):
    engineer = Engineer(service)
    service.start()
    built_in = measure(subscriber, service, "a.jpg")["model"]
    with_config = ["--config", service.config_file]

    whole = DEFAULT_PATH.read_bytes()
    report = engineer.push(model=PushedModel.of(whole).name, content=whole[::-1])
    assert report.status == "rolled_back" and "arrived damaged" in report.reason
    half = whole[:100_000]
    report = engineer.push(model=PushedModel.of(half).name, content=half)
    assert report.status == "rolled_back" and "not a drawpoint model" in report.reason
    write_blind_model(tmp_path / "blind.dpm")
    status, output, _ = command("model", "push", tmp_path / "blind.dpm", *with_config)
    assert status == 1 and "rolled back: on a recent frame of dp-1" in output
    assert measure(subscriber, service, "b.jpg")["model"] == built_in
    assert not list(service.state_dir.glob("models/*"))

    save_model(replace(load_model(), name="site"), tmp_path / "site.dpm")
    assert command("model", "push", tmp_path / "site.dpm", *with_config)[0] == 0
    assert measure(subscriber, service, "c.jpg")["model"].startswith("site@")
    assert load_model(load_in_force(service.config_file).config.model).name.startswith("site@")
    assert "no difference" in command("config", "push", service.config_file, "--dry-run")[1]
    wait_until(lambda: subscriber.payloads("model/chunk/0")[-1] == b"", "the chunks to be cleared")
    assert command("config", "rollback", *with_config)[0] == 0
    assert measure(subscriber, service, "d.jpg")["model"] == built_in
