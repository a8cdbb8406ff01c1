"""Thirty nodes through one mosquitto, while the console is killed and started again.

python -m tests.benchmarks.console_traffic

The nodes are the service's own outbox, publisher, link and commands, fed with ready-made summaries.
The broker queues 1,000 messages for a subscriber, which is mosquitto's default.
"""

import asyncio
import contextlib
import os
import tempfile
import time
from pathlib import Path

from tests.console.mine import Background, Console, jpeg, ready_made_node, summary
from tests.support.broker import Broker
from tests.support.waiting import wait_until

NODES = 30
CAMERAS = [f"dp-{number}" for number in range(10)]
ROUNDS = 20
ROUND_S = 3
# As large as a real overlay.
PICTURE = jpeg() + bytes(90_000)


@contextlib.asynccontextmanager
async def mine(folder, port, sent):
    async def work(node):
        for _ in range(ROUNDS):
            for camera in CAMERAS:
                p80_mm = 100 + len(sent) % 400
                seq = node.publisher.commit(summary(p80_mm, camera=camera), None).seq
                node.publisher.show(f"camera/{camera}/overlay", PICTURE)
                sent.append((node.config.node, camera, seq, p80_mm * 1000))
                await asyncio.sleep(ROUND_S / len(CAMERAS))

    async with contextlib.AsyncExitStack() as stack:
        for number in range(NODES):
            made = ready_made_node(folder, port, f"edge-{number}", CAMERAS)
            node = await stack.enter_async_context(made)
            node.spawn(work(node))
        yield


def main(folder):
    sent, total = [], NODES * len(CAMERAS) * ROUNDS

    def until_sent(share):
        wait_until(lambda: len(sent) >= share * total, "the nodes", 600)

    def count():
        return console.stored("SELECT count(*) FROM frames")[0]

    with contextlib.ExitStack() as stack:
        broker = stack.enter_context(contextlib.closing(Broker(folder / "broker")))
        broker.start("max_queued_messages 1000")
        console = stack.enter_context(contextlib.closing(Console(folder, broker.port)))
        with console.process():
            console.live()
            stack.enter_context(contextlib.closing(Background(mine(folder, broker.port, sent))))
            started_s = time.monotonic()
            until_sent(0.25)
        until_sent(0.6)
        behind, back_s = len(sent) - count(), time.monotonic()
        with console.process():
            until_sent(1)
            ended_s = time.monotonic()
            wait_until(
                lambda: time.sleep(0.5) or count() >= total, lambda: f"all of {count()}", 600
            )
            whole_s = time.monotonic()
            stored = console.stored(
                "SELECT node, camera, seq, p80 FROM frames JOIN points ON id = point"
            )
            assert sorted(stored) == sorted(sent)
    print(
        f"{total:,} summaries with pictures at {total / (ended_s - started_s):.0f} a second; "
        f"{behind:,} were missing after the kill. Each is stored once, {whole_s - back_s:.0f} s "
        f"after the restart and {whole_s - ended_s:.1f} s after the last was sent.\n"
        f"load average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
