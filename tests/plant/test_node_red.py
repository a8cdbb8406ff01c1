"""deploy/node-red/drawpoint.json in Node-RED itself, with its two outputs wired to the broker."""

import contextlib
import json
import subprocess
from pathlib import Path

import httpx

from edge.messages.alarm import Alarm
from tests.plant.peers import program
from tests.support.broker import free_port
from tests.support.service import PREFIX
from tests.support.waiting import PATIENCE_S, wait_until

FLOW = Path(__file__).parents[2] / "deploy" / "node-red" / "drawpoint.json"
OTHER = "drawpoint/north/edge-02/"


@contextlib.contextmanager
def node_red(folder, broker):
    """Gives a function that fetches the page of alarms."""
    flow = {node["id"]: node for node in json.loads(FLOW.read_text())}
    flow["dp-broker"]["port"] = str(broker.port)
    flow["dp-retry"]["repeat"] = "0.5"
    for name, topic in [("dp-summary", "out/summaries"), ("dp-alarm", "out/alarms")]:
        flow[name] |= {"type": "mqtt out", "broker": "dp-broker", "topic": topic}
    folder.mkdir()
    (folder / "flows.json").write_text(json.dumps(list(flow.values())))
    (folder / "settings.js").write_text("module.exports = {uiHost: '127.0.0.1'};")
    port = free_port()
    options = ["--no-telemetry", "-u", folder, "-s", folder / "settings.js", "-p", str(port)]
    command = [program("node-red"), *options, "flows.json"]
    log = folder / "log"

    def page():
        return httpx.get(f"http://127.0.0.1:{port}/drawpoint/alarms", timeout=PATIENCE_S).text

    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            wait_until(lambda: "Connected to broker" in log.read_text(), log.read_text)
            yield page
        finally:
            server.kill()
            print(log.read_text())
    assert "[error]" not in log.read_text()


def test_the_flow_drops_repeats_fills_gaps_and_shows_alarms(service, broker, subscriber, tmp_path):
    def passed_on(count, node):
        summaries = subscriber.wait_for("summaries", count, lambda s: s["node"] == node)
        return [summary["seq"] for summary in summaries]

    def say(*seqs):
        for seq in seqs:
            subscriber.publish(OTHER + "camera/dp-9/summary", {"node": "edge-02", "seq": seq})

    def report(**outbox):
        subscriber.publish(OTHER + "health", {"outbox": outbox})

    def wait_for_request(first, last):
        wanted = {"command": "replay", "from_seq": first, "to_seq": last}
        subscriber.wait_for("edge-02/command", where=lambda command: command == wanted)

    def wait_for_page(text):
        wait_until(lambda: text in page(), page)

    # The flow hears of this box's start, and then misses its first three summaries.
    service.start().drop("1.jpg", "2.jpg", "3.jpg")
    subscriber.wait_for("summary", 3)
    service.stop()
    subscriber.publish(PREFIX + "health", {"outbox": {"seq": 0, "depth": 0}}, retain=True)
    with node_red(tmp_path / "node-red", broker) as page:
        wait_for_page("edge-01 is stopped")
        service.start().drop("4.jpg")
        assert sorted(passed_on(4, "edge-01")) == [1, 2, 3, 4]
        subscriber.publish(PREFIX + "command", {"command": "replay", "from_seq": 1, "id": "all"})
        subscriber.wait_for("reply", where=lambda reply: reply.get("id") == "all")
        service.drop("5.jpg")
        assert sorted(passed_on(5, "edge-01")) == [1, 2, 3, 4, 5]

        say(10, 10, "11", None, 15, 12, 12, 15)
        wait_for_request(11, 14)
        wait_for_request(13, 14)
        report(seq=17, depth=0, oldest_seq=14)
        wait_for_request(16, 17)
        wait_for_request(14, 14)
        # The box is replaced, and counts from 1 again.
        report(seq=0, depth=0, oldest_seq=None)
        say(1)
        assert passed_on(4, "edge-02") == [10, 15, 12, 1]

        topic = OTHER + "camera/dp-9/alarm/oversize"
        place = {"site": "north", "node": "edge-02", "camera": "dp-9", "name": "oversize"}
        facts = {"since": "2027-01-02T03:04:05Z", "value": 1200, "limit": 1000, "unit": "mm"}
        raised = Alarm(**place, **facts, state="raised", seq=1, message="<b>a boulder")
        subscriber.publish(topic, raised.to_json())
        subscriber.publish(topic, raised.to_json())
        wait_for_page("&lt;b&gt;a boulder")
        subscriber.publish(topic, raised.model_copy(update={"state": "cleared"}).to_json())
        changes = subscriber.wait_for("alarms", 2, lambda alarm: alarm["node"] == "edge-02")
        assert [alarm["state"] for alarm in changes] == ["raised", "cleared"]
        assert "boulder" not in page()
        broker.stop()
        wait_for_page("alarms are unknown")
