"""Pushed models in the state folder: fetched only when a trusted config names them."""

import asyncio
import contextlib
from pathlib import Path
from typing import TYPE_CHECKING

from edge.config.pushed_model import CHUNK_BYTES, FOLDER, PushedModel
from edge.config.record import write_durably
from edge.errors import ModelError
from edge.mqtt import topics

if TYPE_CHECKING:
    from edge.service.node import Node

# A link of 20 kbit/s brings a chunk in this time.
_CHUNK_WAIT_S = 30


async def obtain(node: "Node", model: PushedModel) -> None:
    """Raises ModelError."""
    path = model.path(node.config.state_dir)
    with contextlib.suppress(OSError):
        if PushedModel.of(path.read_bytes()) == model:
            return
    # One at a time, so that acknowledgements and commands do not queue behind megabytes.
    content = b"".join([await _chunk(node, index, model) for index in range(model.chunks)])
    if PushedModel.of(content) != model:
        raise ModelError("the model arrived damaged: its SHA-256 is not the one in the config")
    try:
        path.parent.mkdir(exist_ok=True)
        await asyncio.to_thread(write_durably, path, content)
    except OSError as error:
        raise ModelError(f"the node cannot store the model: {error.strerror}") from None


async def _chunk(node: "Node", index: int, model: PushedModel) -> bytes:
    link, topic = node.link, node.prefix + topics.model_chunk(index)
    arrived: asyncio.Future[bytes] = asyncio.get_running_loop().create_future()
    link.subscribe(topic, lambda m: None if arrived.done() else arrived.set_result(m.payload))
    try:
        while True:
            connections = link.connections
            await asyncio.wait([arrived], timeout=_CHUNK_WAIT_S)
            if arrived.done():
                return arrived.result()[:CHUNK_BYTES]
            if link.connections == connections and not link.problem:
                raise ModelError(
                    f"part {index + 1} of {model.chunks} of the model is not on the broker; "
                    "send it with `drawpoint model push`"
                )
    finally:
        link.unsubscribe(topic)


def keep_only(state_dir: Path, wanted: set[Path | None]) -> None:
    with contextlib.suppress(OSError):
        # Sites may keep models of their own there.
        for path in set((state_dir / FOLDER).glob("[0-9a-f]" * 64 + ".dpm*")) - wanted:
            path.unlink()
