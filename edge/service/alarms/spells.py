"""The rules about how long something lasts. They add up monotonic time and never read a date."""

from collections.abc import Sequence
from dataclasses import dataclass

from edge.config.alarms import BlockedSettings, NoViewSettings
from edge.messages.summary import State, Summary
from edge.service.alarms.finding import Finding, in_words
from edge.service.alarms.limits import stayed_under

# A working loader causes these, so only their duration counts, and not their number.
_PASSING = State.OBSTRUCTED, State.DUST


def is_usable(summary: Summary) -> bool:
    """A pile too fine for a size is still in plain view."""
    return summary.state == State.MEASURED or summary.fines_share is not None


@dataclass
class Blockage:
    lasted_s: float | None = None

    def wait(self, elapsed_s: float) -> None:
        if self.lasted_s is not None:
            self.lasted_s += elapsed_s

    def judge(
        self, tops_mm: Sequence[float], size_mm: float, settings: BlockedSettings
    ) -> Finding | None:
        """For a frame with a size."""
        if tops_mm[-1] >= size_mm:
            self.lasted_s = self.lasted_s or 0.0
            if self.lasted_s < settings.after_s:
                return None
            lasted = in_words(self.lasted_s, "s")
            message = f"Boulders of {size_mm:g} mm or more have stayed on the pile for {lasted}."
            lasted_s = round(self.lasted_s, 1)
            return Finding("raised", "duration", lasted_s, settings.after_s, "s", message)
        if stayed_under(tops_mm, size_mm, 1):
            self.lasted_s = None
        if stayed_under(tops_mm, size_mm, settings.clear_faces):
            message = f"No boulder of {size_mm:g} mm is in view any more."
            return Finding("cleared", "duration", 0, settings.after_s, "s", message)
        return None


@dataclass
class Blindness:
    lasted_s: float | None = None
    bad_frames: int = 0
    good_frames: int = 0

    def judge(self, summary: Summary, elapsed_s: float, settings: NoViewSettings) -> Finding | None:
        if is_usable(summary):
            self.lasted_s, self.bad_frames = None, 0
            self.good_frames += 1
            if self.good_frames < settings.clear_frames:
                return None
            message = "The camera has a usable view again."
            return Finding("cleared", "duration", 0, settings.after_s, "s", message)
        self.lasted_s = 0.0 if self.lasted_s is None else self.lasted_s + elapsed_s
        self.bad_frames += summary.state not in _PASSING
        self.good_frames = 0
        cause = f"The last frame: {summary.reason or summary.state}".rstrip(".")
        if self.lasted_s >= settings.after_s:
            message = f"No usable view for {in_words(self.lasted_s, 's')}. {cause}."
            lasted_s = round(self.lasted_s, 1)
            return Finding("raised", "duration", lasted_s, settings.after_s, "s", message)
        if self.bad_frames >= settings.frames:
            message = f"No usable view in {self.bad_frames} frames. {cause}."
            return Finding("raised", "frames", self.bad_frames, settings.frames, "frames", message)
        return None

    def judge_silence(self, silent_s: float, limit_s: float) -> Finding | None:
        if silent_s < limit_s:
            return None
        self.good_frames = 0
        message = f"No frame has come for {in_words(silent_s, 's')}."
        return Finding("raised", "duration", round(silent_s, 1), limit_s, "s", message)
