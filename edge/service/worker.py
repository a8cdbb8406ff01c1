"""The analysis process. It answers with its model's name or a ModelError, then job by job."""

import base64
import contextlib
import ctypes
import logging
import os
import pickle
import signal
import sys
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from pydantic import ValidationError

from edge.analysis import Analysis, Usable, analyze, check_frame, measure_frame, pixels
from edge.arrays import Image
from edge.errors import DrawpointError, ModelError
from edge.images import decode_image
from edge.messages.command import Snapshot
from edge.model_file import load_model
from edge.service.jobs import LENGTH_BYTES, Measure, Outcome, Preview, failed, pack
from edge.service.systemd import start_logging
from edge.sizing.view import View
from edge.tracking.follow import follow
from edge.tracking.memory import Memory
from edge.vision.model import Model
from edge.vision.scene.glance import Glance
from edge.vision.scene.verdict import Clearance

log = logging.getLogger(__name__)

_PR_SET_PDEATHSIG = 1
_SNAPSHOT_WIDTH_PX = 1920


def main() -> None:
    _obey_only_the_service()
    start_logging()
    # A library that prints must not write into the answers.
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)

    try:
        model = load_model(Path(sys.argv[1]) if sys.argv[1:] else None)
    except ModelError as error:
        _answer(answers, error)
        return
    # Kernels are compiled now, so that it is not charged to a frame's budget.
    _warm_up(model)
    _answer(answers, model.name)
    while length := int.from_bytes(sys.stdin.buffer.read(LENGTH_BYTES)):
        _answer(answers, _do(pickle.loads(sys.stdin.buffer.read(length)), model))


def _obey_only_the_service() -> None:
    # systemd signals every process, and dying of that would blame an innocent frame.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    # If memory runs out, the kernel should take this process and not the service.
    with contextlib.suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def _answer(answers: BinaryIO, value: object) -> None:
    answers.writelines(pack(value))
    answers.flush()


def _do(job: Measure | Preview, model: Model) -> Outcome | Snapshot:
    try:
        return _measure(job, model) if isinstance(job, Measure) else _preview(job)
    except DrawpointError as error:
        return failed(str(error))
    except Exception as error:
        log.exception("the analysis of a frame failed")
        return failed(f"the analysis failed on this frame ({type(error).__name__})")


def _measure(job: Measure, model: Model) -> Outcome:
    if job.history is None:
        return _outcome(job, analyze(job.picture, view=job.view, model=model))
    memory = _recall(job.history.memory)
    before = memory.essence()
    step_s, outline_anyway = job.history.live_step_s, job.history.needs_overlay
    analysis = follow(pixels(job.picture), job.view, model, memory, step_s, outline_anyway)
    stored, matters = memory.model_dump_json().encode(), memory.essence() != before
    return replace(_outcome(job, analysis), memory=stored, memory_matters=matters)


def _recall(stored: bytes) -> Memory:
    try:
        return Memory.model_validate_json(stored or b"{}")
    except ValidationError:
        log.error("a camera's memory was damaged; its faces are counted afresh")
        return Memory()


def _outcome(job: Measure, analysis: Analysis) -> Outcome:
    """A repeat that was not outlined again is not worth encoding either."""
    skipped = analysis.summary.repeat and not len(analysis.fragments)
    frame_jpeg = None
    if job.keep_frame and isinstance(job.picture, bytes) and job.picture.startswith(b"\xff\xd8"):
        frame_jpeg = job.picture
    elif job.keep_frame and not skipped:
        frame_jpeg = _jpeg(analysis.image, 92)
    has_overlay = skipped and job.history and not job.history.needs_overlay
    overlay_jpeg = None if has_overlay else analysis.overlay_jpeg(job.overlay_width_px)
    return Outcome(analysis.summary, overlay_jpeg, frame_jpeg)


def _preview(job: Preview) -> Snapshot:
    image = decode_image(job.picture) if isinstance(job.picture, bytes) else job.picture
    height_px, width_px = image.shape[:2]
    if width_px > _SNAPSHOT_WIDTH_PX:
        size = _SNAPSHOT_WIDTH_PX, max(1, round(height_px * _SNAPSHOT_WIDTH_PX / width_px))
        image = np.asarray(cv2.resize(image, size, interpolation=cv2.INTER_AREA), np.uint8)
    encoded = base64.b64encode(_jpeg(image, 80)).decode()
    return Snapshot(jpeg_base64=encoded, frame_px=(width_px, height_px))


def _jpeg(image: Image, quality: int) -> bytes:
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes()


def _warm_up(model: Model) -> None:
    """The picture is outlined whether or not it passes for rock."""
    image, view = _warm_up_picture(), View.model_validate({"scale": {"mm_per_px": 2}})
    check_frame(image, view)
    region = np.ones(image.shape[:2], np.bool_)
    frame = Usable(image, view, region, Glance.of(image), Clearance(), None)
    measure_frame(frame, model).overlay_jpeg(160)


def _warm_up_picture() -> Image:
    """Mottled blocks with dark gaps: enough like rock to pass through every step."""
    random = np.random.default_rng(0)
    rows, columns = np.mgrid[:192, :256]
    centres = random.uniform(0, (192, 256), (30, 2))
    distances = np.hypot(rows[..., None] - centres[:, 0], columns[..., None] - centres[:, 1])
    nearest, second = np.moveaxis(np.sort(distances)[..., :2], -1, 0)
    shade = random.uniform(110, 190, len(centres))[distances.argmin(axis=-1)]
    grey = shade * np.clip((second - nearest) / 7, 0.15, 1) + random.normal(0, 5, rows.shape)
    return np.dstack([grey.clip(0, 255).astype(np.uint8)] * 3)


if __name__ == "__main__":
    main()
