"""Keeps a subscriber connected, and its picture of the retained topics whole."""

import asyncio
import logging
import secrets
import time
from collections.abc import Callable, Sequence

from edge.config.schema import Config
from edge.console.board import Board
from edge.console.letters import Letter, open_letter
from edge.messages.alarm import AlarmName
from edge.messages.command import Command
from edge.mqtt import topics
from edge.mqtt.connection import BrokerError, Connection, Message, connect

log = logging.getLogger(__name__)

# A broker drops what overflows a subscriber's queue, retained messages included. So no filter
# matches more than one topic a camera, each is drained before the next, and state is read again.
_STATE = (
    topics.STATUS,
    topics.camera("+", "latest"),
    *(topics.camera("+", f"alarm/{name}") for name in AlarmName),
    topics.HEALTH,
)
_REREAD_S = 30
_LONGEST_DRAIN_S = 2
_RETRY_S = 1


class Feed:
    def __init__(self, config: Config, board: Board, receive: Callable[[Letter], None]) -> None:
        self._config = config
        self._board = board
        self._receive = receive
        self._connection: Connection | None = None
        self._messages = 0

    async def run(self, streams: Sequence[str] = (), pictures: Sequence[str] = ()) -> None:
        """The topics are subscribed to before and after those that the board needs."""
        client_id = f"drawpoint-console-{secrets.token_hex(6)}"
        while True:
            try:
                async with connect(self._config.mqtt, client_id, on_message=self._open) as link:
                    await self._follow(link, streams, pictures)
            except BrokerError as error:
                if str(error) != self._board.link_problem:
                    log.warning("%s", error)
                self._board.link_problem = str(error)
            finally:
                self._connection = None
            await asyncio.sleep(_RETRY_S)

    def send(self, node: str, command: Command) -> None:
        if self._connection:
            topic = topics.prefix(self._config.site, node) + topics.COMMAND
            payload = command.model_dump_json(exclude_none=True).encode()
            self._connection.publish(Message(topic, payload))

    async def _follow(
        self, link: Connection, streams: Sequence[str], pictures: Sequence[str]
    ) -> None:
        self._board.connected()
        await self._read(link, [*streams, *_STATE])
        self._board.caught_up()
        await self._read(link, pictures)
        self._connection = link
        while True:
            try:
                await asyncio.wait_for(link.until_lost(), _REREAD_S)
            except TimeoutError:
                await self._read(link, _STATE)

    async def _read(self, link: Connection, filters: Sequence[str]) -> None:
        for topic in filters:
            await self._subscribe(link, topic)
            deadline_s, before = time.monotonic() + _LONGEST_DRAIN_S, -1
            # A round trip during which nothing arrives shows that the queue is empty.
            while before != self._messages and time.monotonic() < deadline_s:
                before = self._messages
                await self._subscribe(link, topics.REPLY)

    async def _subscribe(self, link: Connection, topic: str) -> None:
        topic = topics.prefix(self._config.site, "+") + topic
        await link.confirm(link.subscribe(topic), f"a subscription to {topic}")

    def _open(self, message: Message) -> None:
        self._messages += 1
        if letter := open_letter(message):
            self._receive(letter)
