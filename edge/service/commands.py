"""Answers `command` on `reply`."""

import codecs
import logging
import time
from collections import deque
from typing import TYPE_CHECKING

from pydantic import ValidationError

from edge.errors import DrawpointError
from edge.messages.command import Command, Reply, Request, first_cause
from edge.mqtt import topics
from edge.mqtt.connection import Message

if TYPE_CHECKING:
    from edge.service.node import Node

log = logging.getLogger(__name__)

_MAX_BYTES = 1000
_MAX_AT_ONCE = 8
_MAX_PER_SECOND = 50
_MAX_REPLAY = 100_000


class Commands:
    def __init__(self, node: "Node") -> None:
        self._node = node
        self._running = 0
        self._arrivals_s = deque[float](maxlen=_MAX_PER_SECOND)
        node.link.subscribe(node.prefix + topics.COMMAND, self._receive)

    def _receive(self, message: Message) -> None:
        # A retained command would be carried out again on every connection. An empty one clears it.
        if message.retain or not message.payload:
            return
        try:
            command = _parse(message.payload)
        except DrawpointError as error:
            self._reply(Reply(id=_id_of(message.payload), ok=False, reason=str(error)))
            return
        now_s, arrivals_s = time.monotonic(), self._arrivals_s
        flooded = len(arrivals_s) == _MAX_PER_SECOND and now_s - arrivals_s[0] < 1
        if flooded or (command.command != "replay" and self._running >= _MAX_AT_ONCE):
            self._reply(Reply(id=command.id, ok=False, reason="too many commands; try again"))
            return
        arrivals_s.append(now_s)
        self._running += 1
        self._node.spawn(self._answer(command))

    async def _answer(self, command: Command) -> None:
        try:
            self._reply(await self._carry_out(command))
        except DrawpointError as error:
            self._reply(Reply(id=command.id, ok=False, reason=str(error)))
        finally:
            self._running -= 1

    async def _carry_out(self, command: Command) -> Reply:
        if command.command == "replay":
            return self._replay(command)
        camera = self._node.cameras.get(command.camera or "")
        if camera is None:
            raise DrawpointError(f"no such camera; this node has {', '.join(self._node.cameras)}")
        if command.command == "measure":
            return Reply(id=command.id, ok=True, summary=await camera.measure_now())
        return Reply(id=command.id, ok=True, snapshot=await camera.snapshot())

    def _replay(self, command: Command) -> Reply:
        outbox = self._node.outbox
        oldest_seq = outbox.oldest_seq()
        first = max(command.from_seq or 1, oldest_seq or 1)
        last = min(command.to_seq or outbox.seq, outbox.seq)
        if last - first >= _MAX_REPLAY:
            raise DrawpointError(f"replay at most {_MAX_REPLAY:,} summaries with one command")
        count = self._node.publisher.replay(first, last)
        log.info("replaying %d summaries from seq %d", count, first)
        return Reply(id=command.id, ok=True, count=count, oldest_seq=oldest_seq)

    def _reply(self, reply: Reply) -> None:
        self._node.publisher.send_once(topics.REPLY, reply.to_json().encode())


def _parse(payload: bytes) -> Command:
    if len(payload) > _MAX_BYTES:
        raise DrawpointError(f"a command is at most {_MAX_BYTES} bytes")
    try:
        return Command.model_validate_json(payload.removeprefix(codecs.BOM_UTF8))
    except ValidationError as error:
        raise DrawpointError(first_cause(error)) from None


def _id_of(payload: bytes) -> str | None:
    """Even a faulty command's sender should recognise the reply."""
    try:
        return Request.model_validate_json(payload[:_MAX_BYTES]).id
    except ValidationError:
        return None
