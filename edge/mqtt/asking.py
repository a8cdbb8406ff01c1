"""Send a node one command and wait for its reply."""

import asyncio
import contextlib
import secrets

from pydantic import ValidationError

from edge.config.broker import MqttSettings
from edge.errors import DrawpointError
from edge.messages.command import Command, Reply
from edge.mqtt import topics
from edge.mqtt.connection import Message, connect


async def ask(settings: MqttSettings, prefix: str, command: Command, timeout_s: float) -> Reply:
    """Raises DrawpointError unless the command was carried out."""
    command = command.model_copy(update={"id": secrets.token_hex(8)})
    replies: asyncio.Queue[Reply] = asyncio.Queue()

    def receive(message: Message) -> None:
        if message.topic == prefix + topics.REPLY:
            with contextlib.suppress(ValidationError):
                reply = Reply.model_validate_json(message.payload)
                if reply.id == command.id:
                    replies.put_nowait(reply)
        elif message.payload in (b"offline", b"stopped"):
            replies.put_nowait(Reply(ok=False, reason=f"the node is {message.payload.decode()}"))

    async with connect(settings, f"drawpoint-send-{command.id}", on_message=receive) as connection:
        for topic in (prefix + topics.REPLY, prefix + topics.STATUS):
            await connection.confirm(connection.subscribe(topic), f"a subscription to {topic}")
        payload = command.model_dump_json(exclude_none=True).encode()
        sent = connection.publish(Message(prefix + topics.COMMAND, payload))
        await connection.confirm(sent, "the command")
        try:
            reply = await asyncio.wait_for(replies.get(), timeout_s)
        except TimeoutError:
            raise DrawpointError(f"no reply from {prefix} within {timeout_s:g} s") from None
    if not reply.ok:
        raise DrawpointError(reply.reason)
    return reply
