"""Simulated draw points through the real service, the console and a broker, all on loopback."""

import contextlib
import secrets
import socket
from collections.abc import AsyncIterator, Callable
from dataclasses import dataclass
from pathlib import Path

import yaml
from amqtt.broker import Broker

from edge.config import signing
from edge.config.console import ConsoleSettings
from edge.config.loading import load_config
from edge.config.schema import Config
from edge.console import server
from edge.console.logins import Logins
from edge.messages.alarm import Alarm
from edge.messages.summary import Summary
from edge.mqtt import topics
from edge.mqtt.connection import Message, connect
from edge.service.node import serve
from edge.simulation import Scene

USER = "demo"
DRIFTING = "dp-014"
_STEADY_P50_MM = {"dp-011": 110, "dp-012": 150, "dp-013": 130, "dp-015": 160, "dp-016": 140}
_DRIFT = "p50_mm=170&drift_to_p50_mm=35&drift_after_frames=8&drift_frames=5"


@dataclass(frozen=True)
class Demo:
    config_file: Path
    config: Config
    password: str


def prepare(folder: Path, port: int | None) -> Demo:
    """Writes a config, a signing key and a login, as a site would."""
    key = signing.create_key(folder / "signing.key")
    scale = {"mm_per_px": round(Scene().mm_per_px, 2)}
    cameras: dict[str, dict[str, object]] = {
        name: {"source": f"sim://{name}?p50_mm={p50_mm}", "interval_s": 20}
        for name, p50_mm in _STEADY_P50_MM.items()
    }
    cameras[DRIFTING] = {
        "source": f"sim://{DRIFTING}?{_DRIFT}",
        "interval_s": 6,
        "alarms": {"size_shift": {"learn_faces": 7}},
    }
    document = {
        "site": "demo",
        "node": "edge-01",
        "state_dir": "state",
        "mqtt": {"host": "127.0.0.1", "port": _free_port(), "protocol": "3.1.1"},
        "console": {"port": port or _free_port(ConsoleSettings().port)},
        "updates": {"trusted_keys": [signing.public_key(key)], "signing_key_file": "signing.key"},
        "storage": {"frames_mb": 50},
        "cameras": {name: cameras[name] | {"scale": dict(scale)} for name in sorted(cameras)},
    }
    path = folder / "demo.yaml"
    path.write_text(yaml.safe_dump(document, sort_keys=False))
    demo = Demo(path, load_config(path), secrets.token_hex(6))
    Logins(demo.config.state_dir).set_password(USER, demo.password)
    return demo


async def run(
    demo: Demo,
    announce: Callable[[], None],
    show: Callable[[Summary | Alarm], None],
    seconds: float | None,
) -> None:
    """Calls `show` with what a subscriber receives, until Ctrl-C or the time is up."""

    def receive(message: Message) -> None:
        kind = Summary if message.topic.endswith("/summary") else Alarm
        show(kind.model_validate_json(message.payload))

    config = demo.config
    async with (
        _broker(config.mqtt.tcp_port),
        server.running(config),
        connect(config.mqtt, "demo-subscriber", on_message=receive) as subscriber,
    ):
        for leaf in ("summary", "alarm_log"):
            topic = topics.prefix(config.site, config.node) + topics.camera("+", leaf)
            await subscriber.confirm(subscriber.subscribe(topic), "the subscription")
        announce()
        await serve(demo.config_file, seconds)
        subscriber.disconnect()


def _free_port(wanted: int = 0) -> int:
    try:
        with socket.create_server(("127.0.0.1", wanted)) as probe:
            return int(probe.getsockname()[1])
    except OSError:
        if wanted:
            return _free_port()
        raise


@contextlib.asynccontextmanager
async def _broker(port: int) -> AsyncIterator[None]:
    anonymous = {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}}
    listener = {"type": "tcp", "bind": f"127.0.0.1:{port}"}
    broker = Broker({"listeners": {"default": listener}, "plugins": anonymous})
    await broker.start()
    try:
        yield
    finally:
        await broker.shutdown()
