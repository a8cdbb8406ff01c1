"""Everything that reacts to summaries or messages is registered here.

An observer is called once with the node, at start. It may then use:

- `node.recorder.listeners.append(f)`: `f(outcome)` gets each summary right after its commit;
- `node.outbox.database.get` and `.put`: its own state, across restarts;
- `node.publisher.retain`, `.queue`, `.show` and `.send_once`: the four ways to publish;
- `node.link.subscribe(topic, f)`: messages from the broker;
- `node.spawn(coroutine)`: work that lasts until the service stops.

All of it runs on the service's loop and must not block.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from edge.messages.summary import State
from edge.mqtt import topics
from edge.service import alarms, plant
from edge.service.commands import Commands
from edge.service.jobs import Outcome

if TYPE_CHECKING:
    from edge.service.node import Node


def _show_overlays(node: "Node") -> None:
    def show(outcome: Outcome) -> None:
        # A picture carries no time, so an old one would pass for the present view.
        is_blind = outcome.summary.state in (State.NO_IMAGE, State.OVER_BUDGET)
        if outcome.overlay_jpeg or is_blind:
            topic = topics.camera(str(outcome.summary.camera), "overlay")
            node.publisher.show(topic, outcome.overlay_jpeg or b"")

    node.recorder.listeners.append(show)


def _keep_frames(node: "Node") -> None:
    def keep(outcome: Outcome) -> None:
        summary = outcome.summary
        if outcome.frame_jpeg and summary.camera and summary.seq:
            node.frames.keep(summary.camera, summary.seq, outcome.frame_jpeg)

    node.recorder.listeners.append(keep)


OBSERVERS: list[Callable[["Node"], object]] = [
    _show_overlays,
    _keep_frames,
    Commands,
    alarms.start,
    plant.start,
]
