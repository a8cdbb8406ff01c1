"""What the overview says of each draw point, in the page and in the terminal alike."""

import re
from dataclasses import dataclass
from typing import Literal, get_args

from edge.console.board import MAX_POINTS, Board, Point
from edge.console.letters import Key
from edge.messages.summary import State

Condition = Literal["offline", "old", "no_size", "measuring"]
_CONDITIONS = get_args(Condition)
_CLOCK_SLACK_S = 300
_PROBLEMS_SHOWN = 5
_ON_A_CARD = re.compile(r"camera [^:]*: (no_image|over_budget):")


@dataclass(frozen=True)
class Raised:
    title: str
    message: str
    since_s: float


@dataclass(frozen=True)
class Card:
    node: str
    camera: str
    condition: Condition
    label: str
    """The condition in a word or two."""
    why: str | None
    alarms: list[Raised]
    time_s: float | None
    p80_mm: float | None
    p80_extrapolated: bool
    fines_share: float | None
    recent_p80_mm: list[float]


def title(name: str) -> str:
    return name.replace("_", " ").capitalize()


def cards(board: Board, now_s: float, old_after_s: float) -> list[Card]:
    """Alarms first, the newest on top; then what is not measuring; then by name."""
    return sorted((_card(board, key, now_s, old_after_s) for key in board.points), key=_urgency)


def _card(board: Board, key: Key, now_s: float, old_after_s: float) -> Card:
    point = board.points[key]
    summary = point.summary
    sizes = summary.size_mm if summary else None
    raised = [
        Raised(title(alarm.name), alarm.message, alarm.since.timestamp())
        for alarm in point.alarms.values()
        if alarm.raised
    ]
    node, camera = key
    condition, label, why = _condition(node, board.absence(node, now_s), point, now_s - old_after_s)
    return Card(
        node=node,
        camera=camera,
        condition=condition,
        label=label,
        why=why,
        alarms=sorted(raised, key=lambda alarm: -alarm.since_s),
        time_s=point.time_s if summary else None,
        p80_mm=sizes.p80 if sizes else None,
        p80_extrapolated=bool(summary and "p80" in (summary.extrapolated or [])),
        fines_share=summary.fines_share if summary else None,
        recent_p80_mm=list(point.recent_p80_mm),
    )


def notices(board: Board, now_s: float) -> list[str]:
    """What is wrong with the nodes and the traffic, in sentences."""
    said = []
    for name, node in sorted(board.nodes.items()):
        if absence := board.absence(name, now_s):
            said.append(f"Node {name} is {absence}.")
        elif node.health:
            problems = [text for text in node.health.problems if not _ON_A_CARD.match(text)]
            said += [f"Node {name}: {text[:300]}." for text in problems[:_PROBLEMS_SHOWN]]
    if board.overfull:
        said.append(f"Only the first {MAX_POINTS:,} draw points and nodes are followed.")
    return said


def _condition(
    node: str, absence: str | None, point: Point, old_before_s: float
) -> tuple[Condition, str, str | None]:
    summary = point.summary
    if absence:
        return "offline", absence.capitalize(), f"Node {node} is {absence}"
    if point.unreadable:
        return "old", "Unreadable", "Its newest summary cannot be read"
    if summary is None:
        return "no_size", "Waiting", "No summary yet"
    if point.time_s < old_before_s:
        return "old", "Old data", "No recent picture has been measured"
    if summary.state != State.MEASURED:
        return "no_size", title(summary.state), summary.reason and summary.reason[:300]
    if summary.size_px and not summary.size_mm:
        return "no_size", "No scale", "Set a scale to get millimetres"
    if summary.size_mm is None:
        return "no_size", "No size", summary.reason and summary.reason[:300]
    if summary.captured_at and summary.captured_at.timestamp() > point.received_s + _CLOCK_SLACK_S:
        return "measuring", "Measured", "The node's clock is ahead"
    return "measuring", "Same face" if summary.repeat else "Measured", None


def _urgency(card: Card) -> tuple[float, int, str, str]:
    newest_alarm_s = card.alarms[0].since_s if card.alarms else -float("inf")
    natural = re.sub(r"\d+", lambda digits: digits[0].zfill(12), card.camera.lower())
    return -newest_alarm_s, _CONDITIONS.index(card.condition), natural, card.node
