"""`drawpoint run` with Sparkplug and metrics switched on."""

import asyncio
import contextlib
import signal
import socket
import subprocess
import sys

import httpx
import psutil
import pytest
import yaml
from prometheus_client.parser import text_string_to_metric_families

from edge.config.schema import Config
from edge.service import plant
from edge.service.node import open_node
from tests.plant.host import Host, command, state
from tests.plant.peers import program
from tests.support.broker import Broker, free_port
from tests.support.waiting import PATIENCE_S, wait_until


class Listener:
    """A host on a broker."""

    def __init__(self, broker, group="north"):
        self.subscriber = broker.subscribe(f"spBv1.0/{group}/#")
        self.host = Host()
        self.heard = []

    def wait(self, condition):
        def holds():
            self.heard += self.host.read(self.subscriber.messages[len(self.heard) :])
            return condition(self.host)

        wait_until(holds, lambda: f"the host, which heard {self.heard} and has {self.host.tags}")

    def wait_for_tag(self, name, value):
        self.wait(lambda host: host.tags.get("dp-1", {}).get(name) == value)
        return self.host.tags["dp-1"]


def test_a_host_follows_the_node_through_a_rebirth_a_reconnect_and_restarts(
    service, subscriber, tmp_path
):
    with contextlib.closing(Broker(tmp_path / "plant")) as plant_broker:
        users = {"edge": "s3cret-word"}
        listener = Listener(plant_broker.start(users=users))
        login = {"port": plant_broker.port, "user": "edge", "password": users["edge"]}
        service.config["sparkplug"] = {"mqtt": login}
        service.config["alarms"] = {"oversize": {"limit_mm": 10}}
        service.report_bad_files_soon()
        service.start()
        assert listener.wait_for_tag("state", "waiting")["size/p80"] is None
        service.drop("1.jpg")
        sizes = subscriber.wait_for("summary")[0]["size_mm"]
        tags = listener.wait_for_tag("summary_seq", 1)
        assert {point: tags[f"size/{point}"] for point in sizes} == sizes
        listener.wait_for_tag("alarm/oversize", True)

        listener.subscriber.publish("spBv1.0/north/NCMD/edge-01", command())
        listener.wait(lambda host: host.births == [0, 0])
        assert listener.wait_for_tag("summary_seq", 1)["size/p80"] == sizes["p80"]
        assert {m.qos for m in listener.subscriber.messages if "NCMD" not in m.topic} == {0}

        # Measuring and the outbox do not notice that this broker is dead.
        plant_broker.stop()
        service.drop("2.jpg", data=b"no picture")
        assert subscriber.wait_for("summary", 2)[1]["state"] == "no_image"
        subscriber.wait_for("health", where=lambda h: "Sparkplug: cannot connect" in str(h))
        # Held still, so that the host is back first and misses no birth.
        service.process.send_signal(signal.SIGSTOP)
        listener = Listener(plant_broker.start(users=users))
        service.process.send_signal(signal.SIGCONT)
        assert listener.wait_for_tag("summary_seq", 2)["size/p80"] is None
        assert listener.host.births == [1]

        service.stop(signal.SIGKILL)
        listener.wait(lambda host: host.deaths == [1])
        assert listener.subscriber.messages[-1].qos == 1
        service.start()
        listener.wait(lambda host: host.births == [1, 2])
        listener.wait_for_tag("alarm/oversize", True)

        service.add_folder_camera("dp-2")
        del service.config["cameras"]["dp-1"]
        service.config_file.write_text(yaml.safe_dump(service.config))
        service.process.send_signal(signal.SIGHUP)
        listener.wait(lambda host: set(host.tags) == {None, "dp-2"})
        assert "DDEATH dp-1" in listener.heard
        assert service.stop() == 0
        listener.wait(lambda host: host.deaths[-1] == 2)
        assert users["edge"] not in service.log


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
def test_the_node_comes_and_goes_with_its_primary_host(broker, tmp_path, protocol):
    config = Config(
        site="north",
        node="edge-01",
        state_dir=tmp_path / "state",
        mqtt={"port": broker.port, "protocol": protocol},
        sparkplug={"group_id": "Mine", "primary_host_id": "scada"},
    )
    listener = Listener(broker, "Mine")

    def play_the_host(node):
        def say(online, timestamp):
            listener.subscriber.publish("spBv1.0/STATE/scada", state(online, timestamp), True)

        say(True, 100)
        listener.wait(lambda host: host.births == [255])
        say(False, 100)
        listener.wait(lambda host: 255 in host.deaths)
        waiting = ["Sparkplug: waiting for the primary host scada"]
        wait_until(lambda: plant.problems(node) == waiting, "the problem")
        wait_until(lambda: (broker.folder / "log").read_text().count(":sparkplug (") == 2, "it")
        say(True, 200)
        listener.wait(lambda host: host.births == [255, 0])
        wait_until(lambda: not plant.problems(node), "the problem's end")

    async def run():
        with open_node(config) as node:
            node.outbox.database.put("sparkplug_next_bd_seq", 255)
            plant.start(node)
            await asyncio.to_thread(play_the_host, node)
            tasks = asyncio.all_tasks() - {asyncio.current_task()}
            assert [task.cancel() for task in tasks] == [True]
            await asyncio.wait(tasks)

    asyncio.run(run())
    listener.wait(lambda host: host.deaths[-1] == 0)


def test_promtool_accepts_the_metrics_and_sizes_follow_the_last_frame(service, subscriber):
    promtool = program("promtool")
    port = free_port()

    def scrape():
        text = httpx.get(f"http://127.0.0.1:{port}/metrics", timeout=PATIENCE_S).text
        check = [promtool, "check", "metrics"]
        verdict = subprocess.run(check, input=text, capture_output=True, text=True)
        assert (verdict.returncode, verdict.stdout + verdict.stderr) == (0, "")
        return {
            (sample.name.removeprefix("drawpoint_"), *sample.labels.values()): sample.value
            for family in text_string_to_metric_families(text)
            for sample in family.samples
        }

    service.config["metrics"] = {"port": port}
    service.report_bad_files_soon()
    with socket.create_server(("127.0.0.1", port)):
        service.start().drop("1.jpg")
        service.wait_for_log("cannot serve metrics")
        summary = subscriber.wait_for("summary")[0]
    service.wait_for_log("metrics are served")
    sockets = psutil.Process(service.process.pid).net_connections()
    assert [s.laddr.ip for s in sockets if s.status == "LISTEN"] == ["127.0.0.1"]

    samples = scrape()
    assert samples["size_meters", "dp-1", "p80"] == pytest.approx(summary["size_mm"]["p80"] / 1000)
    assert samples["summaries_total", "dp-1", "measured"] == 1
    assert samples["broker_connected",] == samples["frame_duration_seconds_count",] == 1

    # A client that never speaks holds up the next one only for a moment.
    with socket.create_connection(("127.0.0.1", port)):
        service.drop("2.jpg", data=b"no picture")
        subscriber.wait_for("summary", 2)
        samples = scrape()
    assert samples["camera_state", "dp-1", "no_image"] == 1
    assert not [key for key in samples if key[0].startswith(("size", "fines"))]
    assert service.stop() == 0


def test_nothing_is_imported_while_both_are_off():
    script = """
import sys
import edge.service.node
from edge.config.schema import Config
class Node:
    config = Config(site="north", node="edge-01")
edge.service.plant.start(Node())
print([name for name in sys.modules if name.startswith(("google.protobuf.", "prometheus_client"))])
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
