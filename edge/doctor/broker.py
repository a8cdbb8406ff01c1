"""Checks of the broker: connection, login and rights."""

import asyncio
import uuid

from edge.config.schema import Config
from edge.doctor.finding import Finding
from edge.mqtt import topics
from edge.mqtt.connection import BrokerError, Message, connect

# Beside each camera's topics and not on one of them, where it would be taken for a summary.
_PROBE_LEAF = "doctor"
_PROBE = b'{"doctor": "a test of the right to publish"}'
_OVERLAY_BYTES_PER_PX = 0.5


def check_broker(config: Config) -> list[Finding]:
    try:
        return asyncio.run(_check(config))
    except BrokerError as error:
        advice = "Check mqtt.host, mqtt.port and the TLS keys, and that the broker runs."
        if "login" in str(error) or "password" in str(error):
            advice = "Check mqtt.user, its password and any client certificate."
        return [Finding("FAIL", "broker", str(error), advice)]


async def _check(config: Config) -> list[Finding]:
    mqtt, prefix = config.mqtt, topics.prefix(config.site, config.node)
    async with connect(mqtt, f"drawpoint-doctor-{uuid.uuid4().hex[:6]}") as connection:
        link = f"{mqtt.host}:{mqtt.tcp_port}, {'with' if mqtt.uses_tls else 'without'} TLS"
        findings = [Finding("ok", "broker", f"logged in to {link}")]
        try:
            await connection.confirm(
                connection.subscribe(prefix + topics.COMMAND), "a subscription to commands"
            )
            for name in config.cameras:
                probe = Message(prefix + topics.camera(name, _PROBE_LEAF), _PROBE)
                await connection.confirm(connection.publish(probe), probe.topic)
        except BrokerError as error:
            advice = (
                f"In the broker's ACL, let this login write {prefix}camera/# and read commands."
            )
            findings.append(Finding("FAIL", "rights", str(error), advice))
        else:
            findings.append(_rights(config, connection.max_packet_bytes))
        connection.disconnect()
    return findings


def _rights(config: Config, max_packet_bytes: int) -> Finding:
    if config.mqtt.protocol != "5":
        fact = "MQTT 3.1.1 reports success even for a message that the broker drops"
        return Finding("warn", "rights", fact, "Use protocol 5 if the broker has it.")
    if max_packet_bytes < config.overlay_width_px**2 * _OVERLAY_BYTES_PER_PX:
        fact = f"the broker takes {max_packet_bytes} bytes at most, and overlays can be larger"
        return Finding("warn", "rights", fact, "Raise its limit, or lower overlay_width_px.")
    return Finding("ok", "rights", "may publish for every camera")
