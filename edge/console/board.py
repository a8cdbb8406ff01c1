"""The site as it is now: what the broker last said of each node and draw point. No I/O."""

from collections import deque
from dataclasses import dataclass, field

from edge.console.letters import Key, Letter, Status, Unreadable
from edge.messages.alarm import Alarm
from edge.messages.health import Health
from edge.messages.summary import Summary

# mosquitto hands a subscriber at most this many retained messages at once.
MAX_POINTS = 1000
RECENT_FACES = 24
_MISSED_HEALTHS = 4
_LEAST_SILENCE_S = 120


@dataclass
class Point:
    summary: Summary | None = None
    received_s: float = 0
    seq: int = 0
    """A summary above this one is newer."""
    alarms: dict[str, Alarm] = field(default_factory=dict)
    recent_p80_mm: deque[float] = field(default_factory=lambda: deque(maxlen=RECENT_FACES))
    unreadable: bool = False

    @property
    def time_s(self) -> float:
        """A clock that runs ahead must not keep a summary young."""
        taken = self.summary and self.summary.captured_at
        return min(taken.timestamp(), self.received_s) if taken else self.received_s


@dataclass
class Node:
    status: Status | None = None
    health: Health | None = None
    alive: bool = False
    """Whether it has sent a summary on this connection; it may never send a status."""
    heard_s: float = 0


class Board:
    def __init__(self, health_interval_s: float) -> None:
        self.points: dict[Key, Point] = {}
        self.nodes: dict[str, Node] = {}
        self.link_problem: str | None = "connecting to the broker"
        self.unreadable = 0
        self.overfull = False
        self._unconfirmed: set[tuple[Key, str]] = set()
        self._silence_s = max(_MISSED_HEALTHS * health_interval_s, _LEAST_SILENCE_S)

    def absence(self, name: str, now_s: float) -> str | None:
        """`offline`, `stopped` or `silent`. A broker that lost power keeps an `online` for ever."""
        node = self.nodes[name]
        if node.status in (Status.OFFLINE, Status.STOPPED):
            return node.status
        overdue = node.health and node.heard_s < now_s - self._silence_s
        return "silent" if overdue or not (node.status or node.alive) else None

    def admit(self, letter: Letter) -> bool:
        """Make room for the sender, unless the board is full or the letter holds nothing."""
        new_node = letter.node not in self.nodes
        new_point = bool(letter.camera) and letter.key not in self.points
        if isinstance(letter.body, Unreadable):
            self.unreadable += 1
        if (new_node or new_point) and not isinstance(letter.body, Summary | Alarm | Status):
            return False
        if max(len(self.nodes) + new_node, len(self.points) + new_point) > MAX_POINTS:
            self.overfull = True
            return False
        if new_node:
            self.nodes[letter.node] = Node()
        if new_point:
            self.points[letter.key] = Point()
        return True

    def take(self, letter: Letter, now_s: float, *, seen_before: bool = False) -> None:
        """For a letter that was admitted."""
        node, key = self.nodes[letter.node], letter.key
        match letter.kind, letter.body:
            case "status", Status() as status:
                node.status = status
            case "status", None:
                del self.nodes[letter.node]
                self.points = {k: p for k, p in self.points.items() if k[0] != letter.node}
            case "health", Health() as health:
                if health != node.health:
                    # The first may have stood on the broker for long.
                    sent_s = now_s if node.health else min(health.at.timestamp(), now_s)
                    node.health, node.heard_s = health, max(node.heard_s, sent_s)
                self._follow_camera_list(letter.node, health)
            case "latest", None:
                del self.points[key]
            case "latest", Unreadable():
                self.points[key].unreadable = True
            case kind, Summary() as summary:
                point = self.points[key]
                if kind == "summary":
                    node.alive, node.heard_s = True, now_s
                numbered_later = summary.seq is None or summary.seq > point.seq
                taken = summary.captured_at
                taken_later = taken and taken.timestamp() > point.time_s
                if numbered_later or (kind == "latest" and (taken_later or not seen_before)):
                    self._show(point, summary, now_s)
            case "alarm", alarm if not isinstance(alarm, Unreadable):
                self._unconfirmed.discard((key, letter.name))
                self.points[key].alarms.pop(letter.name, None)
                if isinstance(alarm, Alarm):
                    self.points[key].alarms[letter.name] = alarm

    def count_restarted(self, node: str) -> None:
        for (owner, _), point in self.points.items():
            if owner == node:
                point.seq = 0

    def connected(self) -> None:
        """All that was known must now be heard again."""
        for node in self.nodes.values():
            node.status, node.alive = None, False
        self._unconfirmed = {(key, name) for key, p in self.points.items() for name in p.alarms}

    def caught_up(self) -> None:
        """An alarm that was switched off during an outage leaves no message behind."""
        for key, name in self._unconfirmed:
            if key in self.points and self.nodes[key[0]].status:
                self.points[key].alarms.pop(name, None)
        self._unconfirmed.clear()
        self.link_problem = None

    def _show(self, point: Point, summary: Summary, now_s: float) -> None:
        if summary != point.summary:
            point.summary, point.received_s = summary, now_s
            point.seq, point.unreadable = summary.seq or 0, False
            if summary.size_mm and not summary.repeat:
                point.recent_p80_mm.append(summary.size_mm.p80)

    def _follow_camera_list(self, node: str, health: Health) -> None:
        for camera in health.cameras:
            if len(self.points) < MAX_POINTS:
                self.points.setdefault((node, camera), Point())
        for key, point in list(self.points.items()):
            # A summary that is newer than the list comes from a camera that was just added.
            if key[0] == node and key[1] not in health.cameras and point.seq <= health.outbox.seq:
                del self.points[key]
