"""How long a frame takes on this box, stage by stage."""

import resource
import time
from dataclasses import dataclass, replace

import cv2
import numpy as np

from edge.analysis import analyze
from edge.messages.summary import Summary
from edge.simulation import Scene, render
from edge.vision.model import Model


@dataclass(frozen=True)
class Timing:
    summary: Summary
    shape_px: tuple[int, ...]
    stages_s: dict[str, float]
    peak_memory_mb: float

    @property
    def total_s(self) -> float:
        return sum(self.stages_s.values())


def sample_frame() -> bytes:
    """A 4 MP JPEG of simulated rock. It is made in ninths, so as not to set the peak memory."""
    parts = [render(Scene(seed=seed, width_px=896, height_px=504)).image for seed in range(9)]
    frame = np.vstack([np.hstack(parts[start : start + 3]) for start in (0, 3, 6)])
    return cv2.imencode(".jpg", frame)[1].tobytes()


def time_frame(frame: bytes, model: Model, repeats: int) -> Timing:
    """The run of median length, from bytes to summary, after one run to warm up."""

    def once() -> Timing:
        marks = {"": time.perf_counter()}
        result = analyze(
            frame, mm_per_px=2, model=model, done=lambda s: marks.update({s: time.perf_counter()})
        )
        stages_s = dict(zip(list(marks)[1:], np.diff(list(marks.values())).tolist(), strict=True))
        return Timing(result.summary, result.labels.shape, stages_s, 0)

    once()
    median = sorted((once() for _ in range(repeats)), key=lambda run: run.total_s)[repeats // 2]
    peak_kib = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return replace(median, peak_memory_mb=peak_kib * 1024 / 1e6)
