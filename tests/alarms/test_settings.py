from datetime import UTC, datetime, timedelta

import pytest

from edge.config.alarms import ShiftSettings, shift_around
from edge.errors import ConfigError
from edge.service.alarms.profile import Profile
from tests.alarms.frames import config


def test_a_camera_overrides_only_the_keys_that_it_gives():
    profile = Profile.of(
        config(
            "alarms: {oversize: {limit_mm: 900, clear_faces: 4}, fines: off, blocked: Off}",
            "alarms: {oversize: {limit_mm: 1200}, blocked: on, no_view: no}",
        ),
        "dp",
    )
    oversize = profile.settings.oversize
    assert (oversize.limit_mm, oversize.clear_faces) == (1200, 4)
    assert profile.enabled == {"oversize", "blocked", "size_shift"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("alarms: {oversize: 900}", "alarms.oversize: should be on, off"),
        ("alarms: {fines: {limit_share: 40}}", "less than or equal to 1"),
        ("alarms: {wet_muck: {moisture_topic: 'plant/#'}}", "one topic"),
        ("alarms: {wet_muck: {moisture_topic: 'a/{camera.__class__}'}}", "one topic"),
        ("shifts: {time_zone: ../../etc/passwd}", "a time zone such as"),
        ("shifts: {starts: ['25:00']}", "a time of day"),
        ("shifts: {starts: [6.5]}", "a time of day"),
        ("shifts: {starts: [13 pm]}", "a time of day"),
        ("shifts: {starts: []}", "at least 1"),
    ],
)
def test_a_mistake_is_named_with_its_line(text, cause):
    with pytest.raises(ConfigError, match=f"node.yaml:4: .*{cause}"):
        config(text)


def test_times_and_zones_are_read_as_people_type_them():
    starts = "[6:00, 17:30, 0700, 8, 5.45, 24:00, 6:15 PM, 12am, 09:00:00]"
    shifts = config(f"shifts: {{time_zone: america/new york, starts: {starts}}}").shifts
    assert shifts.time_zone == "America/New_York"
    assert " ".join(shifts.starts) == "06:00 17:30 07:00 08:00 05:45 00:00 18:15 00:00 09:00"


@pytest.mark.parametrize(
    ("moment", "start", "hours"),
    [
        ("2027-01-10T05:00Z", "2027-01-10T05:00Z", 11.5),
        ("2027-01-10T04:59:59Z", "2027-01-09T16:30Z", 12.5),
        ("2027-03-28T01:30Z", "2027-03-27T16:30Z", 11.5),
        ("2027-10-31T01:30Z", "2027-10-30T15:30Z", 13.5),
    ],
)
def test_shifts_follow_the_local_clock(moment, start, hours):
    shifts = ShiftSettings(time_zone="Europe/Stockholm", starts=["17:30", "6:00"])
    begin = datetime.fromisoformat(start)
    assert shift_around(datetime.fromisoformat(moment), shifts) == (
        begin,
        begin + timedelta(hours=hours),
    )


@pytest.mark.parametrize("day", [(2027, 3, 26), (2027, 10, 29)])
def test_a_start_that_the_clocks_skip_or_repeat_still_comes_once_a_day(day):
    shifts = ShiftSettings(time_zone="Europe/Stockholm", starts=["2:30"])
    hours = [datetime(*day, tzinfo=UTC) + timedelta(minutes=20 * n) for n in range(3 * 72)]
    spans = sorted({shift_around(moment, shifts) for moment in hours})
    assert [start for start, _ in spans[1:]] == [end for _, end in spans[:-1]]
    assert all(23 <= (end - start) / timedelta(hours=1) <= 25 for start, end in spans)
