"""Keeps a node connected: status, will, subscriptions and reconnection."""

import asyncio
import logging
import random
import time
from collections.abc import Callable

from paho.mqtt.client import topic_matches_sub

from edge.config.schema import Config
from edge.mqtt import topics
from edge.mqtt.connection import BrokerError, Connection, Message, connect
from edge.mqtt.publisher import Publisher

log = logging.getLogger(__name__)

_FIRST_WAIT_S = 0.1
_LONGEST_WAIT_S = 5
_STEADY_AFTER_S = 5
_FAREWELL_S = 2


class Link:
    def __init__(self, config: Config, publisher: Publisher) -> None:
        self.connections = 0
        self.problem: str | None = None
        self.refused_subscriptions: dict[str, str] = {}
        self._config = config
        self._publisher = publisher
        self._status = topics.prefix(config.site, config.node) + topics.STATUS
        self._connection: Connection | None = None
        self._handlers: list[tuple[str, Callable[[Message], None]]] = []
        self._marking_old: set[str] = set()

    def subscribe(
        self, topic: str, handler: Callable[[Message], None], *, mark_old: bool = False
    ) -> None:
        """`topic` is a whole topic or filter. It is subscribed again on every connection."""
        self._handlers.append((topic, handler))
        if mark_old:
            self._marking_old.add(topic)
        if self._connection:
            self._subscribe(self._connection, topic)

    def unsubscribe(self, topic: str) -> None:
        self._handlers = [pair for pair in self._handlers if pair[0] != topic]
        self.refused_subscriptions.pop(topic, None)
        if self._connection:
            self._connection.unsubscribe(topic)

    async def run(self) -> None:
        config = self._config
        will = Message(self._status, b"offline", retain=True)
        self._publisher.show(topics.STATUS, b"online")
        wait_s = _FIRST_WAIT_S
        while True:
            started = time.monotonic()
            try:
                async with connect(
                    config.mqtt,
                    f"drawpoint:{config.site}:{config.node}",
                    will=will,
                    on_message=self._dispatch,
                ) as connection:
                    self.problem = None
                    await self._serve(connection)
            except BrokerError as error:
                if str(error) != self.problem:
                    log.warning("%s; summaries wait in the outbox", error)
                self.problem = str(error)
            steady = time.monotonic() - started > _STEADY_AFTER_S
            wait_s = _FIRST_WAIT_S if steady else min(wait_s * 1.5, _LONGEST_WAIT_S)
            # Spread out, so that a mine's nodes do not all return in the same instant.
            await asyncio.sleep(wait_s * random.uniform(0.7, 1))

    async def say_goodbye(self) -> None:
        """Send what can be sent in a moment, then `stopped`. Cancel `run` right after."""
        deadline = time.monotonic() + _FAREWELL_S
        while self._publisher.busy and time.monotonic() < deadline:
            await asyncio.sleep(0.01)
        self._publisher.stop_sending()
        if connection := self._connection:
            answer = connection.publish(Message(self._status, b"stopped", retain=True))
            await asyncio.wait([answer], timeout=_FAREWELL_S)
            # Unconfirmed, the will is a better last word than a stale `online`.
            if answer.done():
                connection.disconnect()

    async def _serve(self, connection: Connection) -> None:
        log.info("connected to %s:%d", self._config.mqtt.host, self._config.mqtt.tcp_port)
        self.connections += 1
        self._connection = connection
        self.refused_subscriptions.clear()
        for topic in dict(self._handlers):
            self._subscribe(connection, topic)
        try:
            await self._publisher.serve(connection)
        finally:
            self._connection = None

    def _subscribe(self, connection: Connection, topic: str) -> None:
        def note(answer: asyncio.Future[str | None]) -> None:
            if not answer.cancelled() and (reason := answer.result()):
                self.refused_subscriptions[topic] = reason

        connection.subscribe(topic, mark_old=topic in self._marking_old).add_done_callback(note)

    def _dispatch(self, message: Message) -> None:
        for topic, handler in list(self._handlers):
            if topic_matches_sub(topic, message.topic):
                try:
                    handler(message)
                except Exception:
                    log.exception("a message on %s could not be handled", topic)
