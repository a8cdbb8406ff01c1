"""Tells a sustained shift from a draw point's own scatter.

The mean of the last few faces is tested against the faces before them, for several lengths of run:
short runs catch a jump quickly, long ones a small step or a drift. Student's t allows for a short
history, so the false alarm rate holds from the first judged face on.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from statistics import fmean
from typing import NamedTuple

from edge.config.alarms import SizeShiftSettings
from edge.messages.alarm import Unit
from edge.messages.summary import Summary
from edge.service.alarms.finding import Finding, in_words

_KEPT_FACES = 200
_RUNS = 3, 4, 5, 7, 10, 15, 25
_RETURN_FACES = 5
# No face counts as further than this beyond its run's median, so one odd face cannot carry a run.
_OUTLIER_SPREADS = 1.5
# Pictures that are nearly alike have no scatter, and then any change would be evidence.
_LEAST_SPREAD = 0.02


class Quantity(NamedTuple):
    name: str
    words: str
    unit: Unit
    directions: tuple[int, ...]
    extra_sigmas: float
    offset: float
    """Added before the logarithm: from 1% of fines to 2% is no great change."""

    def level_of(self, value: float) -> float:
        """On this scale the scatter does not grow with the value."""
        return math.log(value + self.offset)

    def value_of(self, level: float) -> float:
        return max(math.exp(level) - self.offset, 0)


# In order of urgency. Fines are the hazard, so they get most of the allowance for false alarms.
_QUANTITIES = (
    Quantity("fines_share", "The fines share", "share", (1,), extra_sigmas=0, offset=0.05),
    Quantity("p80", "P80", "mm", (1, -1), extra_sigmas=1, offset=0),
    Quantity("p50", "P50", "mm", (1, -1), extra_sigmas=1, offset=0),
)


@dataclass
class Track:
    """The levels of one quantity, oldest first."""

    usual: list[float] = field(default_factory=list)
    shifted: list[float] = field(default_factory=list)
    """The faces since a shift began. They are kept out of `usual`, which they would widen."""
    direction: int = 0
    counts: list[float] = field(default_factory=list)
    """Logs of the number of fragments on the last faces of `usual`, if they were given."""

    def add(
        self, value: float, fragments: int | None, quantity: Quantity, settings: SizeShiftSettings
    ) -> Finding | None:
        """A finding if this face ends a shift."""
        (self.shifted or self.usual).append(quantity.level_of(value))
        if self.shifted:
            return self._end_shift(quantity, settings)
        self.counts = [*self.counts, math.log(fragments)] if fragments else []
        del self.usual[:-_KEPT_FACES], self.counts[:-_KEPT_FACES]
        if run := self._shifted_run(quantity, settings):
            self.usual, self.shifted = self.usual[:-run], self.usual[-run:]
            del self.counts[-run:]
            self.direction = 1 if fmean(self.shifted) > fmean(self.usual) else -1
        return None

    def report(self, quantity: Quantity) -> Finding:
        now, usual = self._values(quantity)
        message = (
            f"{quantity.words} has {'risen' if self.direction > 0 else 'fallen'} to "
            f"{in_words(now, quantity.unit)} over the last {len(self.shifted[-_RETURN_FACES:])} "
            f"pile faces; {in_words(usual, quantity.unit)} is usual at this draw point."
        )
        return Finding("raised", quantity.name, now, usual, quantity.unit, message)

    def _values(self, quantity: Quantity) -> tuple[float, float]:
        now, usual = fmean(self.shifted[-_RETURN_FACES:]), fmean(self.usual)
        digits = 3 if quantity.unit == "share" else 1
        return round(quantity.value_of(now), digits), round(quantity.value_of(usual), digits)

    def _shifted_run(self, quantity: Quantity, settings: SizeShiftSettings) -> int:
        """How many of the last faces differ most clearly from those before; 0 if none do."""
        # Boulders hide fines and small rocks alike, so the fines per fragment scatter less.
        paired = zip(reversed(self.usual), reversed(self.counts), strict=False)
        per_fragment = [level - count for level, count in paired][::-1]
        least_faces = min(settings.learn_faces, _KEPT_FACES - _RUNS[-1])
        best_run, best_sigmas = 0, settings.sigmas + quantity.extra_sigmas
        for levels in self.usual, per_fragment:
            for run, sigmas, change in _departures(levels, least_faces):
                if sigmas <= best_sigmas or math.copysign(1, change) not in quantity.directions:
                    continue
                # Whatever the evidence, the quantity itself must have moved.
                own = fmean(self.usual[-run:]) - fmean(self.usual[:-run])
                own *= math.copysign(1, change)
                if min(abs(change), own) >= math.log1p(settings.least_change):
                    best_run, best_sigmas = run, sigmas
        return best_run

    def _end_shift(self, quantity: Quantity, settings: SizeShiftSettings) -> Finding | None:
        now, usual = self._values(quantity)
        said = f"{quantity.words} is {in_words(now, quantity.unit)}"
        if self._has_returned():
            message = f"{said} again, near the usual {in_words(usual, quantity.unit)}."
        elif len(self.shifted) >= settings.accept_faces:
            message = (
                f"{said} and has not come back to {in_words(usual, quantity.unit)} in "
                f"{len(self.shifted)} pile faces. It now counts as usual."
            )
            self.usual, self.counts = self.shifted, []
        else:
            return None
        self.shifted, self.direction = [], 0
        return Finding("cleared", quantity.name, now, usual, quantity.unit, message)

    def _has_returned(self) -> bool:
        """The last faces lie within a quarter of the shift, and none of them beyond it."""
        during, last = self.shifted[:-_RETURN_FACES], self.shifted[-_RETURN_FACES:]
        if len(during) < _RUNS[0]:
            return False
        usual = fmean(self.usual)
        shift = self.direction * (fmean(during) - usual)
        left = [self.direction * (level - usual) for level in last]
        return fmean(left) <= max(shift, 0) / 4 and max(left) <= max(shift, 0)


def _departures(levels: list[float], least_faces: int) -> Iterator[tuple[int, float, float]]:
    """For each length of run: that length, the evidence in standard deviations, and the change."""
    sums, squares = list(accumulate(levels)), list(accumulate(level * level for level in levels))
    for run in _RUNS:
        count = len(levels) - run
        if count < least_faces:
            return
        mean = sums[count - 1] / count
        variance = (squares[count - 1] - count * mean * mean) / (count - 1)
        spread = math.sqrt(max(variance, _LEAST_SPREAD**2))
        change = _tamed_departure(levels[-run:], mean, _OUTLIER_SPREADS * spread)
        t = change / (spread * math.sqrt(1 / run + 1 / count))
        # Wallace's approximation of the normal deviate that is as rare as this t.
        yield run, math.sqrt((count - 1.5) * math.log1p(t * t / (count - 1))), change


def _tamed_departure(levels: list[float], usual: float, reach: float) -> float:
    """The mean's distance from `usual`, with no face counted further out than median + `reach`."""
    side = math.copysign(1, sum(levels) / len(levels) - usual)
    out = sorted(side * (level - usual) for level in levels)
    cap = out[(len(out) - 1) // 2] + reach
    return side * max(sum(min(distance, cap) for distance in out) / len(out), 0)


@dataclass
class History:
    tracks: dict[str, Track] = field(default_factory=dict)

    def add(self, face: Summary, settings: SizeShiftSettings) -> Finding | None:
        """Judge a new face."""
        values = {"fines_share": face.fines_share}
        if face.size_mm:
            values |= {"p50": face.size_mm.p50, "p80": face.size_mm.p80}
        raised, ended = [], []
        for quantity in _QUANTITIES:
            track = self.tracks.setdefault(quantity.name, Track())
            value = values.get(quantity.name)
            fragments = face.fragments if quantity.unit == "share" else None
            if value is not None and (finding := track.add(value, fragments, quantity, settings)):
                ended.append(finding)
            if track.shifted:
                raised.append(track.report(quantity))
        return next(iter(raised + ended), None)

    @property
    def faces(self) -> int:
        return max((len(track.usual) for track in self.tracks.values()), default=0)
