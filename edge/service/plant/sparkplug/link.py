"""Keeps the Sparkplug connection up. Nothing else in the service waits for it."""

import asyncio
import contextlib
import logging
import random
import time
from typing import TYPE_CHECKING

from edge.config.plant import SparkplugSettings
from edge.mqtt.connection import BrokerError, Connection, Message, connect
from edge.mqtt.database import StorageError
from edge.service.plant.readings import read_cameras
from edge.service.plant.sparkplug.session import SEQ_MODULUS, Session

if TYPE_CHECKING:
    from edge.service.node import Node

log = logging.getLogger(__name__)

_BD_SEQ_KEY = "sparkplug_next_bd_seq"
_LOOK_EVERY_S = 1
_FIRST_WAIT_S = 0.25
_LONGEST_WAIT_S = 10
_FAREWELL_S = 1


class SparkplugLink:
    def __init__(self, node: "Node", settings: SparkplugSettings, problems: dict[str, str]) -> None:
        self._problems = problems
        self._node = node
        self._settings = settings
        self._mqtt = settings.mqtt or node.config.mqtt
        self._bd_seq = 0
        with contextlib.suppress(StorageError):
            self._bd_seq = node.outbox.database.get(_BD_SEQ_KEY) or 0
        self._wake = asyncio.Event()
        node.recorder.listeners.append(lambda _: self._wake.set())

    async def run(self) -> None:
        wait_s = _FIRST_WAIT_S
        while True:
            started_s = time.monotonic()
            try:
                await self._connect_and_report()
            except BrokerError as error:
                self._note(str(error))
            lasted = time.monotonic() - started_s > _LONGEST_WAIT_S
            wait_s = _FIRST_WAIT_S if lasted else min(2 * wait_s, _LONGEST_WAIT_S)
            await asyncio.sleep(wait_s * random.uniform(0.7, 1))

    async def _connect_and_report(self) -> None:
        config, settings = self._node.config, self._settings
        group, edge_node = settings.group_id or config.site, settings.edge_node_id or config.node
        session = Session(group, edge_node, settings.primary_host_id, self._bd_seq)
        client_id = f"drawpoint:{config.site}:{config.node}:sparkplug"

        def receive(message: Message) -> None:
            if session.receive(message):
                self._wake.set()

        async with connect(
            self._mqtt,
            client_id,
            will=session.death(),
            on_message=receive,
            on_dialled=self._count_connect,
        ) as connection:
            for topic in session.subscriptions:
                await connection.confirm(connection.subscribe(topic), f"a subscription to {topic}")
            try:
                await self._report(connection, session)
            finally:
                death = connection.publish(session.death())
                await asyncio.wait([death], timeout=_FAREWELL_S)
                if death.done():
                    connection.disconnect(with_will=True)

    def _count_connect(self) -> None:
        """Only a CONNECT that went out counts. A full disk is no reason to stay away."""
        self._bd_seq = (self._bd_seq + 1) % SEQ_MODULUS
        with contextlib.suppress(StorageError):
            self._node.outbox.database.put(_BD_SEQ_KEY, self._bd_seq)

    async def _report(self, connection: Connection, session: Session) -> None:
        """Until the primary host leaves. Raises BrokerError if the connection is lost first."""
        node = self._node
        log.info("Sparkplug: connected to %s:%d", self._mqtt.host, self._mqtt.tcp_port)
        while not session.host_left:
            if connection.lost.done():
                await connection.until_lost()
            self._wake.clear()
            for message in session.news(node.health.latest, read_cameras(node), time.monotonic()):
                connection.send_unconfirmed(message)
            # Summaries wake this at once. Health, alarms and changed cameras are found by looking.
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(_LOOK_EVERY_S):
                    await self._wake.wait()
            host = self._settings.primary_host_id
            self._note("" if session.host_online else f"waiting for the primary host {host}")

    def _note(self, cause: str) -> None:
        problem = cause and f"Sparkplug: {cause}"
        if problem and problem != self._problems.get("sparkplug"):
            log.warning("%s", problem)
        self._problems["sparkplug"] = problem
