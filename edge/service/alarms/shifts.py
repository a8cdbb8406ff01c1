"""One camera's running totals for its shifts. A frame belongs to the shift it was captured in."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from edge.messages.shift import Shift
from edge.messages.summary import Summary
from edge.sizing.pooling import pool

MAX_POOLED_FACES = 500
# Frames captured just before the end are still on their way.
_SETTLE_S = 5
_SETTLE_AGAIN_S = 60
_STRANDED_S = 86400


@dataclass
class Tally:
    start: datetime
    end: datetime
    time_zone: str
    first_seq: int
    last_seq: int = 0
    sent_seq: int | None = None
    """`last_seq` when it was last published."""
    states: dict[str, int] = field(default_factory=dict)
    frames_without_size: int = 0
    faces: int = 0
    top_mm: float = 0.0
    fines_faces: int = 0
    fines_sum: float = 0.0

    @property
    def is_sent(self) -> bool:
        return self.sent_seq == self.last_seq

    def add(self, summary: Summary) -> int | None:
        """The slot in which to keep this summary for pooling, if any."""
        self.last_seq = summary.seq or 0
        self.states[summary.state] = self.states.get(summary.state, 0) + 1
        self.frames_without_size += summary.size_mm is None
        if summary.repeat:
            return None
        if summary.fines_share is not None:
            self.fines_faces += 1
            self.fines_sum += summary.fines_share
        if summary.size_mm is None:
            return None
        self.faces += 1
        self.top_mm = max(self.top_mm, summary.size_mm.top)
        if self.faces <= MAX_POOLED_FACES:
            return self.faces - 1
        # Reservoir sampling: every face of the shift is as likely to be among those kept.
        slot = random.Random(summary.seq).randrange(self.faces)
        return slot if slot < MAX_POOLED_FACES else None

    def is_due(self, now: datetime, quiet_s: float) -> bool:
        """`quiet_s` is the monotonic time since its last frame."""
        if self.is_sent:
            return False
        if now < self.start:
            # Either the clock was ahead then, or it is behind now and may yet be put right.
            return quiet_s >= _STRANDED_S
        settle_s = _SETTLE_S if self.sent_seq is None else _SETTLE_AGAIN_S
        return now >= self.end + timedelta(seconds=_SETTLE_S) and quiet_s >= settle_s

    def result(self, kept: Sequence[Summary], site: str, node: str, camera: str) -> Shift:
        sizes = {}
        if pooled := pool(sorted(kept, key=lambda face: face.seq or 0)):
            sizes = pooled.model_dump(exclude={"faces", "fines_share"})
            sizes["size_mm"]["top"] = self.top_mm
        return Shift(
            site=site,
            node=node,
            camera=camera,
            start=self.start,
            end=self.end,
            time_zone=self.time_zone,
            first_seq=self.first_seq,
            last_seq=self.last_seq,
            frames=sum(self.states.values()),
            frames_without_size=self.frames_without_size,
            states=self.states,
            faces=self.faces,
            fines_share=round(self.fines_sum / self.fines_faces, 3) if self.fines_faces else None,
            **sizes,
        )
