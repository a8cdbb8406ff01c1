"""Outbox, publisher and link together, against mosquitto."""

import asyncio
import contextlib
import functools
import random
import time

import pytest

from edge.config.schema import Config
from edge.messages.summary import State, Summary
from edge.mqtt.link import Link
from edge.mqtt.outbox import Outbox
from edge.mqtt.publisher import Publisher
from tests.support.waiting import PATIENCE_S

PREFIX = "drawpoint/s/n/"
LARGE = random.Random(0).randbytes(3000).hex()


def on_a_loop(test):
    @functools.wraps(test)
    def run(*arguments, **fixtures):
        asyncio.run(test(*arguments, **fixtures))

    return run


async def until(condition):
    deadline = time.monotonic() + PATIENCE_S / 4
    while not condition():
        assert time.monotonic() < deadline
        await asyncio.sleep(0.01)


class Sender:
    def __init__(self, broker, outbox, protocol):
        config = Config(site="s", node="n", mqtt={"port": broker.port, "protocol": protocol})
        self.outbox = outbox
        self.publisher = Publisher(outbox, PREFIX)
        self.link = Link(config, self.publisher)

    def commit(self, camera="a", reason="x"):
        self.publisher.commit(Summary(camera=camera, state=State.NO_IMAGE, reason=reason), None)

    async def until_depth(self, depth):
        await until(lambda: self.outbox.depth() == depth)


@contextlib.asynccontextmanager
async def sender(broker, protocol="5"):
    with contextlib.closing(Outbox(broker.folder, 1000)) as outbox:
        sender = Sender(broker, outbox, protocol)
        running = asyncio.create_task(sender.link.run())
        try:
            yield sender
        finally:
            running.cancel()
            with contextlib.suppress(asyncio.CancelledError):
                await running


def seqs(subscriber, ending="summary"):
    return [message["seq"] for message in subscriber.json(ending)]


@pytest.mark.parametrize("protocol", ["5", "3.1.1"])
@on_a_loop
async def test_latest_goes_ahead_of_the_backlog_which_follows_in_order(broker, protocol):
    subscriber = broker.subscribe()
    async with sender(broker, protocol) as node:
        for _ in range(230):
            node.commit()
        await node.until_depth(0)
        await until(lambda: 230 in seqs(subscriber))
    assert seqs(subscriber) == list(range(1, 231))
    assert seqs(subscriber, "latest") == [230]
    assert [m.topic.split("/")[-1] for m in subscriber.messages[:2]] == ["status", "latest"]


@on_a_loop
async def test_a_replay_repeats_the_same_bytes_and_leaves_latest_alone(broker, subscriber):
    async with sender(broker) as node:
        for _ in range(5):
            node.commit()
        await node.until_depth(0)
        assert node.publisher.replay(2, 3) == 2
        await until(lambda: len(seqs(subscriber)) == 7)
    assert subscriber.payloads("summary")[5:] == subscriber.payloads("summary")[1:3]
    assert seqs(subscriber, "latest") == [5]


@on_a_loop
async def test_a_denied_topic_waits_and_blocks_no_other(idle_broker):
    broker = idle_broker.start(acl=f"topic {PREFIX}status\ntopic {PREFIX}camera/b/#\n")
    subscriber = broker.subscribe()
    async with sender(broker) as node:
        for camera in "a" * 30 + "bab":
            node.commit(camera)
        await node.until_depth(31)
        await until(lambda: seqs(subscriber) == [31, 33])
        assert node.publisher.refusals.reasons()["camera/a/summary"] == "Not authorized"
        broker.change_acl("topic #\n")
        await node.until_depth(0)
        await until(lambda: 32 in seqs(subscriber) and seqs(subscriber, "a/latest") == [32])
        assert node.publisher.refusals.reasons() == {}
    assert seqs(subscriber, "a/summary") == [*range(1, 31), 32]


@pytest.mark.parametrize(
    ("protocol", "limit"),
    [("5", "max_packet_size"), ("3.1.1", "max_packet_size"), ("5", "message_size_limit")],
)
@on_a_loop
async def test_an_oversized_message_is_kept_and_blocks_no_other(idle_broker, protocol, limit):
    broker = idle_broker.start(f"{limit} 2000")
    subscriber = broker.subscribe()
    async with sender(broker, protocol) as node:
        node.publisher.show("camera/a/overlay", LARGE.encode())
        for reason in ("x", LARGE, "x"):
            node.commit(reason=reason)
        await node.until_depth(1)
        await until(lambda: set(seqs(subscriber)) == {1, 3})
        assert set(node.publisher.refusals.reasons()) == {"camera/a/overlay", "camera/a/summary"}
        connections = node.link.connections
        node.commit()
        await until(lambda: 4 in seqs(subscriber))
        assert node.link.connections == connections
    broker.stop()
    subscriber = broker.start().subscribe()
    async with sender(broker, protocol) as node:
        await until(lambda: 2 in seqs(subscriber))


@on_a_loop
async def test_retained_values_and_subscriptions_return_after_a_broker_restart(broker):
    heard = []
    async with sender(broker) as node:
        node.link.subscribe("plant/+/moisture", heard.append)
        node.publisher.retain("camera/a/alarm/oversize", b"raised")
        await until(lambda: node.link.connections and not node.publisher.busy)
        broker.stop()
        subscriber = broker.start().subscribe()
        await until(lambda: subscriber.payloads("oversize") == [b"raised"])
        subscriber.publish("plant/a/moisture", b"7")
        await until(lambda: heard)
    assert [(m.topic, m.payload) for m in heard] == [("plant/a/moisture", b"7")]


@on_a_loop
async def test_durable_messages_outlive_a_restart(idle_broker):
    async with sender(idle_broker) as node:
        node.publisher.retain("camera/a/alarm/fines", b"raised")
        node.publisher.retain("camera/a/alarm/fines", b"cleared")
        node.publisher.queue("camera/a/shift", b"night")
    subscriber = idle_broker.start().subscribe()
    async with sender(idle_broker):
        await until(lambda: subscriber.payloads("shift") == [b"night"])
    assert subscriber.payloads("fines") == [b"cleared"]
