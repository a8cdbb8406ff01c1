"""The rules that compare the last pile faces with a limit. Each list has the newest face last."""

from collections.abc import Sequence
from typing import NamedTuple

from edge.config.alarms import FinesSettings, OversizeSettings, WetMuckSettings
from edge.service.alarms.finding import Finding

CLEAR_BELOW = 0.9
"""To clear an alarm, a value must fall under this share of its limit."""
_FINES_AT_ONCE = 0.15


class Moisture(NamedTuple):
    """A reading that is not stale."""

    percent: float
    clearing_percent: float | None
    """The value to clear by; None if this reading is not good enough for that."""


def stayed_under(values: Sequence[float], limit: float, faces: int) -> bool:
    return max(values[-faces:]) < CLEAR_BELOW * limit


def oversize(tops_mm: Sequence[float], is_cut: bool, settings: OversizeSettings) -> Finding | None:
    top_mm, limit_mm = tops_mm[-1], settings.limit_mm
    if top_mm >= limit_mm:
        cut = " Part of it is out of view, so its size is an estimate." * is_cut
        message = f"A rock of about {top_mm:.0f} mm is in view; the limit is {limit_mm:g} mm.{cut}"
        return Finding("raised", "top", top_mm, limit_mm, "mm", message)
    if stayed_under(tops_mm, limit_mm, settings.clear_faces):
        message = f"The largest rock in view is {top_mm:.0f} mm; the limit is {limit_mm:g} mm."
        return Finding("cleared", "top", top_mm, limit_mm, "mm", message)
    return None


def fines(shares: Sequence[float], settings: FinesSettings) -> Finding | None:
    share, limit = shares[-1], settings.limit_share
    message = f"Fines cover {share:.0%} of the pile; the limit is {limit:.0%}."
    lasting = len(shares) >= settings.faces and min(shares[-settings.faces :]) >= limit
    if lasting or share >= limit + _FINES_AT_ONCE:
        return Finding("raised", "fines_share", share, limit, "share", message)
    if stayed_under(shares, limit, settings.clear_faces):
        return Finding("cleared", "fines_share", share, limit, "share", message)
    return None


def wet_muck(
    shares: Sequence[float], moisture: Moisture, settings: WetMuckSettings
) -> Finding | None:
    share, percent = shares[-1], moisture.percent
    said = f"Fines of {share:.0%} at {percent:g}% moisture"
    classes = sorted(settings.classes, key=lambda c: (c.fines_share, c.moisture_percent))
    for found in reversed(classes):
        if share >= found.fines_share and percent >= found.moisture_percent:
            message = f"{said} are in class {found.name} of the site's table."
            limit = found.fines_share
            return Finding(
                "raised", "fines_share", share, limit, "share", message, found.name, percent
            )
    if moisture.clearing_percent is not None and all(
        stayed_under(shares, c.fines_share, settings.clear_faces)
        or moisture.clearing_percent < CLEAR_BELOW * c.moisture_percent
        for c in classes
    ):
        message = f"{said} are in no class of the site's table. Only the surface is seen."
        limit = classes[0].fines_share
        return Finding("cleared", "fines_share", share, limit, "share", message, None, percent)
    return None
