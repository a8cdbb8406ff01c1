"""What a rule concludes. A rule that lacks data concludes nothing, and the alarm stays as it is."""

from typing import Literal, NamedTuple

from edge.messages.alarm import Unit


class Finding(NamedTuple):
    """The fields of an `Alarm` that depend on the rule."""

    state: Literal["raised", "cleared"]
    quantity: str
    value: float | None
    limit: float
    unit: Unit
    message: str
    muck_class: str | None = None
    moisture_percent: float | None = None


def in_words(value: float, unit: Unit) -> str:
    if unit == "share":
        return f"{value:.0%}"
    if unit == "s" and value >= 120:
        return f"{value / 60:.0f} min" if value < 7200 else f"{value / 3600:.1f} h"
    return f"{value:.0f} {unit}"
