"""The metrics of the edge node and of each device. Their names never depend on their values."""

from collections.abc import Mapping
from datetime import datetime

from edge.messages.alarm import AlarmName
from edge.messages.health import Health
from edge.messages.summary import Intervals, Sizes, State, Summary
from edge.service.plant.readings import Reading
from edge.service.plant.sparkplug.wire import DataType, Tag, Tags

_BLANK = Summary(state=State.NO_IMAGE)


def device_tags(reading: Reading) -> Tags:
    summary = reading.summary or _BLANK
    sizes, intervals, fines_share = summary.size_mm, summary.interval_mm, summary.fines_share
    captured_ms = _milliseconds(summary.captured_at) if summary.captured_at else None
    tags = {
        "state": Tag(DataType.STRING, reading.state),
        "reason": Tag(DataType.STRING, summary.reason),
        "summary_seq": Tag(DataType.INT64, summary.seq),
        "captured_at": Tag(DataType.DATETIME, captured_ms),
        "fragments": Tag(DataType.INT64, summary.fragments),
        "fines": Tag(DataType.DOUBLE, fines_share and round(100 * fines_share, 2), "%"),
        "resolution": Tag(DataType.DOUBLE, summary.resolution_mm, "mm"),
        "calibrated": Tag(DataType.BOOLEAN, summary.calibrated),
        "face": Tag(DataType.INT64, summary.face),
        "repeat": Tag(DataType.BOOLEAN, reading.repeat),
    }
    for point in Sizes.model_fields:
        tags[f"size/{point}"] = Tag(DataType.DOUBLE, getattr(sizes, point, None), "mm")
        tags[f"extrapolated/{point}"] = Tag(DataType.BOOLEAN, reading.is_extrapolated(point))
    for point in Intervals.model_fields:
        low, high = getattr(intervals, point) if intervals else (None, None)
        tags[f"interval/{point}_low"] = Tag(DataType.DOUBLE, low, "mm")
        tags[f"interval/{point}_high"] = Tag(DataType.DOUBLE, high, "mm")
    for alarm in AlarmName:
        tags[f"alarm/{alarm}"] = Tag(DataType.BOOLEAN, reading.is_raised(alarm))
    return tags


def node_tags(health: Health | None, readings: Mapping[str, Reading]) -> Tags:
    tags = {
        "healthy": Tag(DataType.BOOLEAN, not health.problems if health else None),
        "problems": Tag(DataType.STRING, "; ".join(health.problems)[:1000] if health else None),
        "outbox_depth": Tag(DataType.INT64, health.outbox.depth if health else None),
        "disk_free": Tag(DataType.INT64, health.disk.free_mb if health else None, "MB"),
        "version": Tag(DataType.STRING, health.version if health else None),
        "model": Tag(DataType.STRING, health.model if health else None),
        "config_version": Tag(DataType.INT64, health.config_version if health else None),
    }
    # A dead device cannot report, and that is just when this alarm matters.
    for camera, reading in readings.items():
        tags[f"no_view/{camera}"] = Tag(DataType.BOOLEAN, reading.is_raised(AlarmName.NO_VIEW))
    return tags


def _milliseconds(moment: datetime) -> int:
    """Cut off like the summary's own time, so that the two match."""
    return round(moment.timestamp() * 1e6) // 1000
