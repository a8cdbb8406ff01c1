"""Limits of the alarms, and when shifts begin."""

import functools
import re
from datetime import UTC, datetime, time, timedelta
from typing import Annotated, Any, Self
from zoneinfo import ZoneInfo, available_timezones

from pydantic import AfterValidator, BaseModel, Field, TypeAdapter, field_validator, model_validator

from edge.config.strict import STRICT, Id

_MONTH_S = 31 * 86400
MOST_FACES_IN_A_ROW = 20
_FLAG = TypeAdapter(bool)
_TIME_OF_DAY = re.compile(r"(\d{1,2})(?:[:.h]?(\d\d)(?::00)?)? ?(am|pm)?", re.ASCII)

Faces = Annotated[int, Field(ge=1, le=MOST_FACES_IN_A_ROW)]


class AlarmSection(BaseModel):
    """`name: off` is short for `name: {enabled: false}`."""

    model_config = STRICT

    enabled: bool = Field(True, description="False switches this alarm off.")

    @model_validator(mode="before")
    @classmethod
    def _from_flag(cls, value: Any) -> Any:
        if not isinstance(value, str | bool):
            return value
        try:
            return {"enabled": _FLAG.validate_python(value)}
        except ValueError:
            raise ValueError("should be on, off, or a section of `key: value` lines") from None


class OversizeSettings(AlarmSection):
    limit_mm: float = Field(
        1200, ge=10, le=10_000, description="Raised by one rock this large, even if it is cut."
    )
    clear_faces: Faces = Field(
        2, description="New faces in a row that must be 10% under the limit to clear it."
    )


class FinesSettings(AlarmSection):
    limit_share: float = Field(0.6, gt=0, le=1, description="Limit for `fines_share`, from 0 to 1.")
    faces: Faces = Field(
        2, description="New faces in a row at the limit that raise it. One 0.15 above it is enough."
    )
    clear_faces: Faces = Field(
        3, description="New faces in a row that must be 10% under the limit to clear it."
    )


class SizeShiftSettings(AlarmSection):
    sigmas: float = Field(
        3.5, ge=2, le=10, description="Evidence needed for more fines; P50 and P80 need one more."
    )
    least_change: float = Field(
        0.15, ge=0.01, le=5, description="Smaller changes never raise it; 0.15 is a factor of 1.15."
    )
    learn_faces: int = Field(10, ge=5, le=200, description="Faces of history needed to judge.")
    accept_faces: int = Field(
        100, ge=20, le=200, description="After this many faces, a new level becomes the usual one."
    )


class BlockedSettings(AlarmSection):
    size_mm: float | None = Field(
        None, ge=10, le=10_000, description="What counts as a boulder. Default: the oversize limit."
    )
    after_s: float = Field(
        3600, ge=0.1, le=_MONTH_S, description="Raised once boulders have stayed in view this long."
    )
    clear_faces: Faces = Field(
        2, description="New faces in a row that must be 10% under that size to clear it."
    )


class NoViewSettings(AlarmSection):
    after_s: float = Field(
        900, ge=0.1, le=_MONTH_S, description="Raised once frames have been unusable this long."
    )
    frames: int = Field(
        10,
        ge=1,
        le=1_000_000,
        description="Or after this many of them, not counting `obstructed` and `dust`.",
    )
    silent_s: float | None = Field(
        None,
        ge=0.1,
        le=_MONTH_S,
        description="Or after this long without a frame. Default: `after_s` plus three intervals; "
        "for a folder, two days more.",
    )
    clear_frames: int = Field(2, ge=1, le=1000, description="Usable frames in a row that clear it.")


class MuckClass(BaseModel):
    """A class of the site's table that calls for an alarm."""

    model_config = STRICT

    name: Id = Field(description="The site's name for the class.")
    fines_share: float = Field(
        ge=0, le=1, description="It begins at this fines share, from 0 to 1."
    )
    moisture_percent: float = Field(ge=0, le=100, description="And at this moisture.")


class WetMuckSettings(AlarmSection):
    classes: list[MuckClass] = Field(
        [], max_length=50, description="The classes that raise it. Without any, it is off."
    )
    moisture_topic: str = Field(
        "drawpoint/{site}/{node}/moisture/{camera}",
        min_length=1,
        max_length=300,
        description="Carries moisture in percent. `{site}`, `{node}` and `{camera}` are filled in.",
    )
    moisture_key: str | None = Field(
        None,
        max_length=100,
        description="Where the number is in a JSON object, such as `data.h2o`. "
        "Default: `moisture_percent`, `moisture` or `value`.",
    )
    max_age_s: float = Field(
        3600, ge=0.1, le=_MONTH_S, description="An older reading neither raises nor clears it."
    )
    clear_faces: Faces = Field(
        3, description="New faces in a row that must be 10% outside every class to clear it."
    )

    @field_validator("moisture_topic")
    @classmethod
    def _one_topic(cls, topic: str) -> str:
        rest = re.sub(r"\{(site|node|camera)\}", "", topic)
        if re.search(r"[+#{}]", rest) or not rest.isprintable() or topic.startswith("$"):
            raise ValueError(
                "should be one topic, without +, # or a leading $; "
                "only {site}, {node} and {camera} are filled in"
            )
        return topic


class AlarmSettings(BaseModel):
    model_config = STRICT

    oversize: OversizeSettings = Field(OversizeSettings(), description="A rock over a size.")
    fines: FinesSettings = Field(FinesSettings(), description="Fines over a limit.")
    size_shift: SizeShiftSettings = Field(
        SizeShiftSettings(), description="Fines, P50 or P80 have left this draw point's history."
    )
    blocked: BlockedSettings = Field(BlockedSettings(), description="Boulders stay on the pile.")
    no_view: NoViewSettings = Field(NoViewSettings(), description="The camera has no usable view.")
    wet_muck: WetMuckSettings = Field(
        WetMuckSettings(), description="The site's table of fines against moisture."
    )

    def overridden_by(self, camera: "CameraAlarmSettings") -> Self:
        """These settings, with every key that the camera gives in place of their own."""
        sections = {}
        for name in camera.model_fields_set:
            own = getattr(camera, name)
            given = {key: getattr(own, key) for key in own.model_fields_set}
            sections[name] = getattr(self, name).model_copy(update=given)
        return self.model_copy(update=sections)


class CameraAlarmSettings(AlarmSettings):
    """Only the keys that are given count; the others are the node's."""


@functools.cache
def _zones_by_spelling() -> dict[str, str]:
    return {zone.lower(): zone for zone in available_timezones()}


def _known_zone(text: str) -> str:
    zone = "UTC" if text == "UTC" else _zones_by_spelling().get(text.lower().replace(" ", "_"))
    if zone is None:
        raise ValueError("should be a time zone such as Australia/Brisbane or America/Santiago")
    return zone


def _time_of_day(text: str) -> str:
    """As HH:MM."""
    if match := _TIME_OF_DAY.fullmatch(text.strip().lower()):
        hour, minute, half = int(match[1]), int(match[2] or 0), match[3]
        if half and 1 <= hour <= 12 and minute < 60:
            return f"{hour % 12 + 12 * (half == 'pm'):02}:{minute:02}"
        if not half and minute < 60 and (hour, minute) <= (24, 0):
            return f"{hour % 24:02}:{minute:02}"
    raise ValueError("should be a time of day such as 6:00 or 17:30")


class ShiftSettings(BaseModel):
    model_config = STRICT

    enabled: bool = Field(True, description="False publishes no shift summaries.")
    time_zone: Annotated[str, AfterValidator(_known_zone)] = Field(
        "UTC", max_length=100, description="The site's time zone, such as `Australia/Brisbane`."
    )
    starts: list[Annotated[str, AfterValidator(_time_of_day)]] = Field(
        ["06:00", "18:00"],
        min_length=1,
        max_length=24,
        description="Local times at which shifts begin. Each lasts until the next.",
    )


def shift_around(moment: datetime, shifts: ShiftSettings) -> tuple[datetime, datetime]:
    """The start and end, in UTC, of the shift with start <= moment < end.

    A start that the clocks skip comes that much later. One that they repeat counts the first time.
    """
    zone = ZoneInfo(shifts.time_zone)
    today = moment.astimezone(zone).date()
    changes = [
        datetime.combine(today + timedelta(days), time.fromisoformat(start), zone).astimezone(UTC)
        for days in range(-2, 3)
        for start in shifts.starts
    ]
    return max(c for c in changes if c <= moment), min(c for c in changes if c > moment)
