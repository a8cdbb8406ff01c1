"""Change a node from afar.

    current = await fetch(config, "edge-01")
    document = copy.deepcopy(current.document)   # then edit it
    outcome = await push(config, document, current)

`config` is the caller's own: its `site`, `mqtt` and `updates.signing_key_file` are used. Both
calls raise DrawpointError. A node refuses the push if its config has changed since `fetch`.
"""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator, Callable

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from pydantic import ValidationError

from edge.config import signing
from edge.config.pushed_model import CHUNK_BYTES, PushedModel
from edge.config.schema import Config
from edge.config.sharing import MAX_DESIRED_BYTES, base_of, digest_of, for_pushing
from edge.config.strict import check_id
from edge.errors import ConfigError
from edge.messages.config import Change, Desired, Reported, Settings
from edge.mqtt import topics
from edge.mqtt.connection import BrokerError, Connection, Message, connect

_RETAINED_WAIT_S = 3


async def fetch(config: Config, node: str) -> Reported | None:
    """What the node last reported, even if it is away now. None if the broker has no report."""
    async with _watching(config, config.site, node) as watch:
        await watch.until(lambda: bool(watch.reports), _RETAINED_WAIT_S)
        return watch.reports[-1] if watch.reports else None


async def push(
    config: Config,
    document: Settings,
    current: Reported | None,
    *,
    model: bytes | None = None,
    timeout_s: float = 60,
    wait_if_away: bool = False,
) -> Reported | None:
    """The node's answer, with `status` and `reason`. None: the change waits on the broker.

    The version is raised as needed, and local keys and passwords are left out. `model` is the
    content of the file that the document names as `pushed:...`.
    """
    document = for_pushing(document)
    key_file = config.updates.signing_key_file
    key = signing.load_key(key_file) if key_file else None
    async with _watching(config, document["site"], document["node"]) as watch:
        lowest = current.next_version if current else document["version"] + 1
        version = max(document["version"], lowest, watch.waiting_version(key, _base(current)) + 1)
        payload = seal(document | {"version": version}, current, key)
        chunks = range(PushedModel.of(model).chunks if model else 0)
        for index in chunks:
            chunk = (model or b"")[index * CHUNK_BYTES :][:CHUNK_BYTES]
            await watch.retain(topics.model_chunk(index), chunk)
        await watch.retain(topics.DESIRED, payload)
        digest = digest_of(payload)

        def answer() -> Reported | None:
            return next((report for report in watch.reports if report.digest == digest), None)

        await watch.until(lambda: bool(answer()) or (watch.away and not wait_if_away), timeout_s)
        if answer():
            with contextlib.suppress(BrokerError):
                for index in chunks:
                    await watch.retain(topics.model_chunk(index), b"")
        return answer()


def seal(document: Settings, current: Reported | None, key: Ed25519PrivateKey | None) -> bytes:
    """The message for `config/desired`. Without a key it is unsigned."""
    base = _base(current)
    change = Change(id=secrets.token_hex(8), base=base, document=document).model_dump_json()
    desired = Desired(
        change=change,
        key=signing.public_key(key) if key else None,
        signature=signing.sign(key, change) if key else None,
    )
    payload = desired.model_dump_json(by_alias=True).encode()
    if len(payload) > MAX_DESIRED_BYTES:
        raise ConfigError(f"a pushed config is at most {MAX_DESIRED_BYTES:,} bytes")
    return payload


def _base(current: Reported | None) -> str | None:
    return base_of(current.document, current.previous, current.next_version) if current else None


class _Watch:
    """What the broker says about one node."""

    connection: Connection

    def __init__(self, prefix: str) -> None:
        self.reports: list[Reported] = []
        self.away = True
        self._prefix = prefix
        self._desired = b""
        self._news: asyncio.Future[str] = asyncio.get_running_loop().create_future()

    def receive(self, message: Message) -> None:
        topic = message.topic.removeprefix(self._prefix)
        if topic == topics.STATUS:
            self.away = message.payload != b"online"
        elif topic == topics.DESIRED:
            self._desired = message.payload
        else:
            with contextlib.suppress(ValidationError):
                self.reports = [*self.reports[-50:], Reported.model_validate_json(message.payload)]
        if not self._news.done():
            self._news.set_result(topic)

    def waiting_version(self, key: Ed25519PrivateKey | None, base: str | None) -> int:
        """Of our own change that the node could still take. The next one must outrank it."""
        with contextlib.suppress(ValidationError):
            desired = Desired.model_validate_json(self._desired)
            signature = desired.signature or ""
            if key and signing.is_signed_by(signing.public_key(key), desired.change, signature):
                change = Change.model_validate_json(desired.change)
                return int(change.document["version"]) if change.base in (None, base) else 0
        return 0

    async def retain(self, topic: str, payload: bytes) -> None:
        message = Message(self._prefix + topic, payload, retain=True)
        if not self.connection.fits(message):
            raise BrokerError(f"{topic} needs {len(payload):,} bytes, over the broker's limit")
        await self.connection.confirm(self.connection.publish(message), message.topic)

    async def until(self, condition: Callable[[], bool], timeout_s: float) -> None:
        """Or until the time is up or the connection is lost."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(timeout_s):
                while not (condition() or self.connection.lost.done()):
                    self._news = asyncio.get_running_loop().create_future()
                    events = self._news, self.connection.lost
                    await asyncio.wait(events, return_when=asyncio.FIRST_COMPLETED)


@contextlib.asynccontextmanager
async def _watching(config: Config, site: str, node: str) -> AsyncIterator[_Watch]:
    try:
        prefix = topics.prefix(site, check_id(node))
    except ValueError as error:
        raise ConfigError(f"node: {error}") from None
    watch, client_id = _Watch(prefix), f"drawpoint-push-{secrets.token_hex(4)}"
    async with connect(config.mqtt, client_id, on_message=watch.receive) as watch.connection:
        # Retained messages come in this order, each before the next subscription is confirmed.
        for topic in (topics.DESIRED, topics.REPORTED, topics.STATUS):
            answer = watch.connection.subscribe(prefix + topic)
            await watch.connection.confirm(answer, f"a subscription to {prefix}{topic}")
        yield watch
        watch.connection.disconnect()
