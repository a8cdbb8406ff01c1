"""Simulated draw points through the real service and a broker of their own, on loopback."""

import contextlib
import socket
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from edge.config.schema import Config
from edge.errors import DrawpointError
from edge.messages.summary import Summary
from edge.mqtt import topics
from edge.mqtt.connection import Message, connect
from edge.service.node import serve
from edge.simulation import Scene

_DRAW_POINTS = {
    "dp-011": "p50_mm=110",
    "dp-012": "p50_mm=200",
    "dp-013": "p50_mm=340",
    "dp-014": "p50_mm=260&drift_to_p50_mm=90&drift_after_frames=5&drift_frames=10",
}


def demo_config(state_dir: Path) -> Config:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    scale = {"mm_per_px": round(Scene().mm_per_px, 2)}
    return Config.model_validate(
        {
            "site": "demo",
            "node": "edge-01",
            "state_dir": state_dir,
            "mqtt": {"host": "127.0.0.1", "port": port, "protocol": "3.1.1"},
            "storage": {"frames_mb": 50},
            "cameras": {
                name: {"source": f"sim://{name}?{pile}", "interval_s": 8, "scale": scale}
                for name, pile in _DRAW_POINTS.items()
            },
        }
    )


async def run_demo(config: Config, show: Callable[[Summary], None], seconds: float | None) -> None:
    """Calls `show` with what a subscriber receives, until Ctrl-C or the time is up."""

    def receive(message: Message) -> None:
        show(Summary.model_validate_json(message.payload))

    summaries = topics.prefix(config.site, config.node) + topics.camera("+", "summary")
    async with (
        _broker(config.mqtt.tcp_port),
        connect(config.mqtt, "demo-subscriber", on_message=receive) as subscriber,
    ):
        await subscriber.confirm(subscriber.subscribe(summaries), "the subscription")
        await serve(config, seconds)
        subscriber.disconnect()


@contextlib.asynccontextmanager
async def _broker(port: int) -> AsyncIterator[None]:
    try:
        from amqtt.broker import Broker
    except ImportError:
        raise DrawpointError("the demo needs: pip install 'drawpoint-edge[demo]'") from None
    anonymous = {"amqtt.plugins.authentication.AnonymousAuthPlugin": {"allow_anonymous": True}}
    listener = {"type": "tcp", "bind": f"127.0.0.1:{port}"}
    broker = Broker({"listeners": {"default": listener}, "plugins": anonymous})
    await broker.start()
    try:
        yield
    finally:
        await broker.shutdown()
