"""One camera's alarms, and all that they remember. No I/O and no clock."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime

from edge.config.alarms import MOST_FACES_IN_A_ROW
from edge.messages.alarm import Alarm, AlarmName
from edge.messages.summary import Summary
from edge.service.alarms import limits
from edge.service.alarms.finding import Finding
from edge.service.alarms.history import History
from edge.service.alarms.limits import Moisture
from edge.service.alarms.profile import Profile
from edge.service.alarms.spells import Blindness, Blockage, is_usable

# Past this, the camera's resolution has changed, and with it what counts as fines.
_RESOLUTION_RATIO = 1.15


@dataclass
class Watch:
    """Each method returns the alarms that changed."""

    alarms: dict[AlarmName, Alarm] = field(default_factory=dict)
    tops_mm: list[float] = field(default_factory=list)
    fines_shares: list[float] = field(default_factory=list)
    fines_seq: int | None = None
    basis: str = ""
    """The view and the model that the history was measured with."""
    resolution_mm: float | None = None
    history: History = field(default_factory=History)
    blockage: Blockage = field(default_factory=Blockage)
    blindness: Blindness = field(default_factory=Blindness)

    def see(
        self, summary: Summary, elapsed_s: float, profile: Profile, moisture: Moisture | None = None
    ) -> list[Alarm]:
        """`elapsed_s` is the monotonic time since this camera's summary before."""
        assert summary.captured_at
        self.blockage.wait(elapsed_s)
        no_view = self.blindness.judge(summary, elapsed_s, profile.settings.no_view)
        findings = {AlarmName.NO_VIEW: no_view}
        if is_usable(summary):
            self._note_face(summary, profile)
            findings |= self._judge_pile(summary, profile, moisture)
        return self._apply(findings, profile, summary.captured_at, summary.seq)

    def see_moisture(self, moisture: Moisture, profile: Profile, now: datetime) -> list[Alarm]:
        """A reading can raise the alarm for the last face seen. To clear it takes a frame."""
        if not self.fines_shares:
            return []
        unconfirmed = moisture._replace(clearing_percent=None)
        finding = limits.wet_muck(self.fines_shares, unconfirmed, profile.settings.wet_muck)
        return self._apply({AlarmName.WET_MUCK: finding}, profile, now, self.fines_seq)

    def see_nothing(self, silent_s: float, profile: Profile, now: datetime) -> list[Alarm]:
        finding = self.blindness.judge_silence(silent_s, profile.silent_s)
        return self._apply({AlarmName.NO_VIEW: finding}, profile, now, None)

    def _note_face(self, summary: Summary, profile: Profile) -> None:
        basis = f"{profile.view_digest} {summary.model}"
        before_mm = self.resolution_mm or summary.resolution_mm or 1
        ratio = (summary.resolution_mm or before_mm) / before_mm
        rebased = basis != self.basis or max(ratio, 1 / ratio) > _RESOLUTION_RATIO
        if rebased:
            self.basis, self.resolution_mm, self.history = basis, None, History()
        self.resolution_mm = self.resolution_mm or summary.resolution_mm
        top_mm = summary.size_mm.top if summary.size_mm else None
        for values, value in (self.tops_mm, top_mm), (self.fines_shares, summary.fines_share):
            if value is None:
                continue
            if summary.repeat and values:
                # No new sample, but what it shows beyond the first look must not be missed.
                values[-1] = value if rebased else max(values[-1], value)
            else:
                values[:] = [*values, value][-MOST_FACES_IN_A_ROW:]
        self.fines_seq = summary.seq

    def _judge_pile(
        self, summary: Summary, profile: Profile, moisture: Moisture | None
    ) -> Iterator[tuple[AlarmName, Finding | None]]:
        settings, tops_mm, shares = profile.settings, self.tops_mm, self.fines_shares
        if summary.size_mm:
            is_cut = bool(summary.top_cut)
            yield AlarmName.OVERSIZE, limits.oversize(tops_mm, is_cut, settings.oversize)
            boulder_mm = settings.blocked.size_mm or settings.oversize.limit_mm
            yield AlarmName.BLOCKED, self.blockage.judge(tops_mm, boulder_mm, settings.blocked)
        if summary.fines_share is not None:
            yield AlarmName.FINES, limits.fines(shares, settings.fines)
            if moisture and AlarmName.WET_MUCK in profile.enabled:
                yield AlarmName.WET_MUCK, limits.wet_muck(shares, moisture, settings.wet_muck)
        if AlarmName.SIZE_SHIFT not in profile.enabled:
            self.history = History()
        elif not summary.repeat:
            finding = self.history.add(summary, settings.size_shift)
            yield AlarmName.SIZE_SHIFT, finding or self._outlived_history(profile)

    def _outlived_history(self, profile: Profile) -> Finding | None:
        """A shift whose history was lost cannot be seen to end, so it stands for `accept_faces`."""
        alarm = self.alarms.get(AlarmName.SIZE_SHIFT)
        if alarm is None or self.history.faces < profile.settings.size_shift.accept_faces:
            return None
        message = (
            "The history began anew while this was raised, so it is not known whether the rock "
            f"came back. The last {self.history.faces} pile faces now count as usual."
        )
        return Finding("cleared", str(alarm.quantity), None, alarm.limit, alarm.unit, message)

    def _apply(
        self,
        findings: dict[AlarmName, Finding | None],
        profile: Profile,
        moment: datetime,
        seq: int | None,
    ) -> list[Alarm]:
        changed = []
        moment = moment.astimezone(UTC).replace(microsecond=moment.microsecond // 1000 * 1000)
        for name, finding in findings.items():
            old = self.alarms.get(name)
            if finding is None or name not in profile.enabled or not _is_news(finding, old):
                continue
            raised_at = old.raised_at if old and old.raised else moment
            self.alarms[name] = Alarm(
                site=profile.site,
                node=profile.node,
                camera=profile.camera,
                name=name,
                since=old.since if old and old.state == finding.state else moment,
                raised_at=raised_at,
                seq=seq,
                evidence_seq=old.evidence_seq if old else None,
                **finding._asdict(),
            )
            changed.append(self.alarms[name])
        return changed


def _is_news(finding: Finding, old: Alarm | None) -> bool:
    if old is None or not old.raised:
        return finding.state == "raised"
    if finding.state == "cleared":
        return True
    headline = finding.quantity, finding.limit, finding.muck_class
    return old.name != AlarmName.NO_VIEW and headline != (old.quantity, old.limit, old.muck_class)
