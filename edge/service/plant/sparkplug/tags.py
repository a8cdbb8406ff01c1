"""The metrics of the edge node and of each device. Their names never depend on their values."""

from collections.abc import Mapping

from edge.messages.alarm import AlarmName
from edge.messages.health import Health
from edge.messages.summary import Intervals, Sizes
from edge.service.plant.readings import Reading
from edge.service.plant.sparkplug.wire import DataType, Tag, Tags


def device_tags(reading: Reading) -> Tags:
    summary = reading.summary
    sizes = summary and summary.size_mm
    intervals = summary and summary.interval_mm
    fines_share = summary and summary.fines_share
    captured_at = summary and summary.captured_at
    tags = {
        "state": Tag(DataType.STRING, reading.state),
        "reason": Tag(DataType.STRING, summary and summary.reason),
        "summary_seq": Tag(DataType.INT64, summary and summary.seq),
        "captured_at": Tag(DataType.DATETIME, captured_at and int(captured_at.timestamp() * 1000)),
        "fragments": Tag(DataType.INT64, summary and summary.fragments),
        "fines": Tag(DataType.DOUBLE, fines_share and round(100 * fines_share, 2), "%"),
        "resolution": Tag(DataType.DOUBLE, summary and summary.resolution_mm, "mm"),
        "calibrated": Tag(DataType.BOOLEAN, summary and summary.calibrated),
        "face": Tag(DataType.INT64, summary and summary.face),
        "repeat": Tag(DataType.BOOLEAN, summary and bool(summary.repeat)),
    }
    for point in Sizes.model_fields:
        tags[f"size/{point}"] = Tag(DataType.DOUBLE, sizes and getattr(sizes, point), "mm")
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
        "healthy": Tag(DataType.BOOLEAN, health and not health.problems),
        "problems": Tag(DataType.STRING, health and "; ".join(health.problems)[:1000]),
        "outbox_depth": Tag(DataType.INT64, health and health.outbox.depth),
        "disk_free": Tag(DataType.INT64, health and health.disk.free_mb, "MB"),
        "version": Tag(DataType.STRING, health and health.version),
        "model": Tag(DataType.STRING, health and health.model),
        "config_version": Tag(DataType.INT64, health and health.config_version),
    }
    # A dead device cannot report, and that is just when this alarm matters.
    for camera, reading in readings.items():
        tags[f"no_view/{camera}"] = Tag(DataType.BOOLEAN, reading.is_raised(AlarmName.NO_VIEW))
    return tags
