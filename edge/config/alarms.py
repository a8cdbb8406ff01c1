"""Limits of the alarms, and when shifts begin."""

from datetime import UTC, datetime, time, timedelta
from zoneinfo import ZoneInfo

from pydantic import BaseModel, Field

from edge.config.strict import STRICT


class AlarmSettings(BaseModel):
    model_config = STRICT


class CameraAlarmSettings(BaseModel):
    model_config = STRICT


class ShiftSettings(BaseModel):
    model_config = STRICT

    time_zone: str = Field("UTC", description="The site's time zone.")
    starts: list[str] = Field(["06:00", "18:00"], description="Local times at which shifts begin.")


def shift_around(moment: datetime, shifts: ShiftSettings) -> tuple[datetime, datetime]:
    """The start and end, in UTC, of the shift with start <= moment < end."""
    zone = ZoneInfo(shifts.time_zone)
    today = moment.astimezone(zone).date()
    changes = [
        datetime.combine(today + timedelta(days), time.fromisoformat(start), zone).astimezone(UTC)
        for days in range(-2, 3)
        for start in shifts.starts
    ]
    return max(c for c in changes if c <= moment), min(c for c in changes if c > moment)
