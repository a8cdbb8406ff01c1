"""A console, and nodes that send ready-made summaries through the real outbox and link."""

import asyncio
import contextlib
import io
import sqlite3
import subprocess
import sys
import threading
from concurrent.futures import Future
from datetime import UTC, datetime, timedelta

import httpx
import yaml
from PIL import Image

from edge.config.loading import load_config, validate
from edge.console import server
from edge.messages.alarm import Alarm
from edge.messages.summary import Summary
from edge.service.camera import Camera
from edge.service.commands import Commands
from edge.service.node import open_node
from tests.support.broker import free_port
from tests.support.waiting import PATIENCE_S, wait_until

LOGIN = {"name": "ada", "password": "a long password"}
_SIZES = {"p10": 0.1, "p20": 0.18, "p50": 0.5, "p80": 1, "p90": 1.3, "top": 1.8}
_SIEVES_MM = (16, 31.5, 63, 125, 250, 500, 1000)


def summary(p80_mm=300, *, age_s=0, **fields):
    sized = {
        "state": "measured",
        "fragments": 412,
        "size_mm": {name: round(share * p80_mm, 1) for name, share in _SIZES.items()},
        "interval_mm": {"p50": (0.4 * p80_mm, 0.6 * p80_mm), "p80": (0.8 * p80_mm, 1.2 * p80_mm)},
        "systematic_error": (0.1, 0.08),
        "passing": [
            {"sieve_mm": mm, "share": round(1 - 0.2 ** ((mm / p80_mm) ** 1.2), 3)}
            for mm in _SIEVES_MM
        ],
        "fines_share": 0.17,
        "resolution_mm": 47,
        "rosin_rammler": {"x50_mm": p80_mm / 2, "n": 1.2, "rms": 0.01},
        "colour_classes": [{"id": 0, "rgb": (114, 107, 98), "share": 1, "p50_mm": p80_mm / 2}],
        "repeat": False,
    }
    taken = datetime.now(UTC) - timedelta(seconds=age_s)
    return Summary(**{"captured_at": taken} | ({} if "state" in fields else sized) | fields)


def alarm(**fields):
    usual = {"site": "north", "node": "edge-01", "camera": "dp-1", "name": "fines", "seq": 1}
    usual |= {"state": "raised", "since": datetime.now(UTC), "value": 0.7, "limit": 0.6}
    return Alarm(**usual | {"unit": "share", "message": "Fines cover 70% of the pile."} | fields)


def jpeg():
    Image.new("RGB", (64, 36), "grey").save(file := io.BytesIO(), "JPEG")
    return file.getvalue()


class Background:
    """Holds an async context open on a thread of its own."""

    def __init__(self, context):
        entered = Future()

        async def hold():
            self._loop, self._done = asyncio.get_running_loop(), asyncio.Event()
            try:
                async with context as value:
                    entered.set_result(value)
                    await self._done.wait()
            except Exception as error:
                entered.set_exception(error)

        self._thread = threading.Thread(target=lambda: asyncio.run(hold()), daemon=True)
        self._thread.start()
        self.value = entered.result(PATIENCE_S)

    def call(self, function, *arguments):
        async def call():
            return function(*arguments)

        return asyncio.run_coroutine_threadsafe(call(), self._loop).result(PATIENCE_S)

    def close(self):
        if self._thread.is_alive():
            self._loop.call_soon_threadsafe(self._done.set)
            self._thread.join(PATIENCE_S)


@contextlib.asynccontextmanager
async def ready_made_node(folder, port, name="edge-01", cameras=("dp-1",), **keys):
    """Its cameras never run. It leaves without a goodbye, so the broker sends its will."""
    document = {"site": "north", "node": name, "state_dir": name, **keys}
    document["mqtt"] = {"host": "127.0.0.1", "port": port}
    document["cameras"] = {camera: {"source": f"sim://{camera}"} for camera in cameras}
    config = validate(document, folder)
    with open_node(config) as node, contextlib.ExitStack() as stack:
        for camera, settings in config.cameras.items():
            node.cameras[camera] = Camera(node, camera, settings)
            stack.callback(node.cameras[camera].close)
        Commands(node)

        async def report():
            while True:
                node.health.tick()
                await asyncio.sleep(1)

        tasks = [node.spawn(node.link.run()), node.spawn(report())]
        try:
            yield node
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)


class Console:
    """`start` runs it in this process, and `process` in its own."""

    def __init__(self, folder, broker_port):
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.config_file = folder / "console.yaml"
        self.state_dir = folder / "room"
        self.history_file = self.state_dir / "console" / "history.db"
        self.config = {"site": "north", "node": "room", "state_dir": "room"}
        self.config["mqtt"] = {"host": "127.0.0.1", "port": broker_port}
        self.http = httpx.Client(
            base_url=self.url, timeout=PATIENCE_S, trust_env=False, verify=False
        )
        self._running = None
        self.write_config()

    def write_config(self, **settings):
        self.config["console"] = {"port": self.port, **settings}
        self.config_file.write_text(yaml.safe_dump(self.config))

    def start(self, **settings):
        self.write_config(**settings)
        self._running = Background(server.running(load_config(self.config_file)))
        return self

    @contextlib.contextmanager
    def process(self):
        """`drawpoint console`, killed at the end of the block."""
        command = [sys.executable, "-m", "edge", "console", "--config", self.config_file]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            try:
                assert process.stdout.readline()
                yield process
            finally:
                process.kill()

    def stop(self):
        if self._running:
            self._running.close()

    def close(self):
        self.http.close()
        self.stop()

    def get(self, path, **parameters):
        return self.http.get(f"/api/{path}", params=parameters).raise_for_status().json()

    def post(self, path, body, **headers):
        return self.http.post(f"/api/{path}", json=body, headers={"origin": self.url} | headers)

    def live(self):
        wait_until(lambda: self.get("overview")["link_problem"] is None, "the broker")
        return self

    def card(self, camera="dp-1", **expected):
        """The camera's card, once it has these values."""

        def cards():
            return [card for card in self.get("overview")["cards"] if card["camera"] == camera]

        def matching():
            return next((card for card in cards() if card | expected == card), None)

        return wait_until(matching, lambda: f"{expected} in {cards()}")

    def stored(self, query="SELECT seq FROM frames ORDER BY 1"):
        with contextlib.closing(sqlite3.connect(self.history_file)) as sqlite:
            return [row[0] if len(row) == 1 else row for row in sqlite.execute(query)]

    def wait_for_stored(self, seqs):
        wait_until(lambda: self.stored() == list(seqs), lambda: f"{seqs} in {self.stored()}")


class Sender:
    """Publishes on a node's topics what no real node would, or when none would."""

    def __init__(self, subscriber, node="edge-01"):
        self._subscriber = subscriber
        self._prefix = f"drawpoint/north/{node}/"

    def send(self, topic, payload, retain=True):
        payload = payload.to_json() if hasattr(payload, "to_json") else payload
        self._subscriber.publish(self._prefix + topic, payload, retain)

    def measure(self, made, camera="dp-1"):
        self.send(f"camera/{camera}/latest", made)
        self.send(f"camera/{camera}/summary", made, retain=False)
