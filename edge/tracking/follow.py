"""A frame's analysis in the light of the camera's earlier frames."""

import zlib
from dataclasses import replace

import cv2
import numpy as np

from edge.analysis import Analysis, Usable, check_frame, measure_frame
from edge.arrays import Image, Mask
from edge.messages.summary import State
from edge.sizing.view import View
from edge.tracking import mounting
from edge.tracking.memory import Face, Memory, Stillness, Thumbnail
from edge.vision.model import Model
from edge.vision.scene.change import find_aim, same_pile, thumbnail
from edge.vision.scene.verdict import Refusal


def follow(
    image: Image,
    view: View,
    model: Model,
    memory: Memory,
    live_step_s: float | None = None,
    outline_anyway: bool = False,
) -> Analysis:
    """Analyse a camera's next frame, and bring `memory` up to date.

    `live_step_s` is the time since a live camera's last frame, and None for a folder. A repeat
    has the face's summary, and labels only with `outline_anyway`.
    """
    is_fixed = live_step_s is not None or mounting.is_placed(view)
    now, size_px = thumbnail(image), (image.shape[1], image.shape[0])
    mounting.take_settings(memory, view)
    resolution = mounting.resolution_for(memory, view, size_px, now, is_fixed)
    if isinstance(resolution, Refusal):
        # What is wrong with the picture itself says more than its size does.
        frame = check_frame(image, view)
        return Analysis.refused(frame if isinstance(frame, Refusal) else resolution, image)
    if view.frame_px is None and (view.scale or mounting.is_placed(view)):
        view = view.model_copy(update={"frame_px": resolution.set_up_px})
    frame = check_frame(image, view)
    if isinstance(frame, Refusal):
        return Analysis.refused(frame, image)
    if live_step_s is not None and (frozen := _check_stillness(memory, frame, live_step_s)):
        return Analysis.refused(frozen, image)

    face = memory.face
    is_repeat = held_still = False
    if face:
        before = face.thumbnail.grey
        now_alike = mounting.like(now, before)
        region = _compared_region(frame, before.shape)
        is_repeat = held_still = same_pile(before, now_alike, region)
        if not is_repeat or memory.mounting.moved:
            aim = find_aim(before, now_alike)
            if moved := mounting.check_aim(memory, now, aim, is_fixed):
                return Analysis.refused(moved, image)
            if aim and not aim.has_moved:
                held_still, is_repeat = True, same_pile(aim.applied(before), now_alike, region)

    measured_with = f"{mounting.digest(view)} {model.name} {size_px}"
    if face and is_repeat and face.measured_with == measured_with:
        analysis = Analysis.without_outlines(face.summary, image)
        if outline_anyway:
            analysis = replace(measure_frame(frame, model), summary=face.summary)
    else:
        analysis = measure_frame(frame, model, palette=memory.palette)
        if analysis.summary.fines_share is None:
            return analysis
        memory.faces += not is_repeat
        memory.palette = analysis.palette or memory.palette
        kept = Thumbnail.of(now)
        face = memory.face = Face(
            thumbnail=kept, summary=analysis.summary, measured_with=measured_with
        )
    memory.resolution = resolution
    mounting.note_frame(memory.mounting, face.thumbnail, held_still, not is_repeat)
    numbered = analysis.summary.model_copy(update={"face": memory.faces, "repeat": is_repeat})
    return replace(analysis, summary=numbered)


def _check_stillness(memory: Memory, frame: Usable, step_s: float) -> Refusal | None:
    """A working sensor's noise changes some pixel of the region."""
    digest, run = zlib.crc32(frame.glance.colour.data), memory.stillness
    if digest != run.digest:
        memory.stillness = Stillness(digest=digest, frames=1)
        return None
    run.frames, run.lasted_s = run.frames + 1, run.lasted_s + step_s
    if not run.is_frozen:
        return None
    return Refusal(State.FROZEN, "the camera keeps sending the very same picture")


def _compared_region(frame: Usable, shape: tuple[int, ...]) -> Mask:
    """At a thumbnail's size, and without whatever stands before the pile."""

    def reduced(mask: Mask) -> cv2.typing.MatLike:
        return cv2.resize(mask.view(np.uint8), shape[::-1], interpolation=cv2.INTER_NEAREST)

    if frame.hidden is None:
        return np.asarray(reduced(frame.region) > 0)
    # The cells that a machine only reaches into are not marked.
    return np.asarray(reduced(frame.region) > cv2.dilate(reduced(frame.hidden), np.ones((25, 25))))
