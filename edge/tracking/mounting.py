"""Whether a camera's scale still holds: it may have moved, or changed its resolution."""

import zlib

from edge.arrays import Image
from edge.messages.summary import State
from edge.sizing.geometry import same_shape
from edge.sizing.view import View
from edge.tracking.memory import Memory, Mounting, Resolution, Thumbnail
from edge.vision.scene.change import Aim, find_aim
from edge.vision.scene.glance import shrink
from edge.vision.scene.verdict import Refusal

_STEADY_AGREEMENTS = 2
_FURTHEST_KNOCK = 0.4
# Photos cropped by hand can differ by a few rows, and a camera's modes never do.
_LEAST_RESIZE = 0.05
_PLACEMENT = {"scale", "frame_px", "lens", "region", "exclude"}


def digest(view: View, keys: set[str] | None = None) -> str:
    return f"{zlib.crc32(view.model_dump_json(include=keys).encode()):08x}"


def take_settings(memory: Memory, view: View) -> None:
    """Changed settings mean that somebody has set the camera up anew."""
    if memory.mounting.placed_with != digest(view, _PLACEMENT):
        memory.mounting = Mounting(placed_with=digest(view, _PLACEMENT))
    if memory.resolution and memory.resolution.scaled_with != digest(view, {"scale", "frame_px"}):
        memory.resolution = None


def is_placed(view: View) -> bool:
    """Settings that name places in the picture are those of one fixed camera."""
    marks = view.scale and view.scale.marks
    return bool(marks or view.region or view.exclude or view.lens or view.frame_px)


def resolution_for(
    memory: Memory, view: View, size_px: tuple[int, int], now: Image, is_fixed: bool
) -> Resolution | Refusal:
    """The resolution that the scale belongs to. Unless `is_fixed`, a folder may hold any photos."""
    known, mounting = memory.resolution, memory.mounting
    scaled_with = digest(view, {"scale", "frame_px"})
    unrelated = Resolution(scaled_with=scaled_with, set_up_px=size_px, last_px=size_px)
    if known is None:
        return unrelated
    followed = known.model_copy(update={"last_px": size_px})
    if is_fixed or size_px == known.last_px:
        return followed
    before = memory.face.thumbnail.grey if memory.face else now
    aim = find_aim(before, like(now, before))
    if memory.face and aim and not aim.has_moved:
        return followed
    is_steady = mounting.agreements >= _STEADY_AGREEMENTS
    is_resized = abs(size_px[0] / known.last_px[0] - 1) > _LEAST_RESIZE
    looks_alike = (is_resized and same_shape(size_px, known.last_px)) or find_aim(before, now)
    if not (mounting.has_surroundings or (is_steady and looks_alike)):
        return unrelated
    return Refusal(
        State.SCALE_UNCERTAIN,
        "the picture is {} x {} px, but this camera's were {} x {}: ".format(
            *size_px, *known.last_px
        )
        + "set its scale anew, with frame_px",
    )


def like(now: Image, before: Image) -> Image:
    """`now` in the shape of `before`."""
    return now if now.shape == before.shape else shrink(now, (before.shape[1], before.shape[0]))


def check_aim(memory: Memory, now: Image, from_face: Aim | None, is_fixed: bool) -> Refusal | None:
    """For a frame that is no plain repeat. `from_face` is the aim against the last face."""
    mounting = memory.mounting
    if mounting.anchor is None:
        return None
    from_anchor = from_face
    if not memory.face or memory.face.thumbnail != mounting.anchor:
        anchor = mounting.anchor.grey
        from_anchor = find_aim(anchor, like(now, anchor))
    aim, is_fixed = from_anchor or from_face, is_fixed or mounting.has_surroundings
    # Loose photos may overlap too, so in a folder the view must have stood still, and be near.
    is_same_camera = is_fixed or (mounting.agreements and aim and aim.shift < _FURTHEST_KNOCK)
    if aim and aim.has_moved and is_same_camera:
        mounting.moved = f"the view has shifted by {aim.shift:.0%} of its width"
        mounting.moved += f" and zoomed by {aim.zoom - 1:+.0%}"
    elif aim or not is_fixed:
        mounting.moved = None
    if mounting.moved:
        advice = "move the camera back, or set its scale or region anew"
        return Refusal(State.CAMERA_MOVED, f"{mounting.moved}: {advice}")
    if from_anchor is None or from_anchor.has_moved:
        mounting.anchor = None
    return None


def note_frame(mounting: Mounting, face: Thumbnail, held_still: bool, is_new: bool) -> None:
    """Count a measured frame as evidence for or against a fixed camera."""
    mounting.anchor = mounting.anchor or face
    mounting.agreements = min(mounting.agreements + 1, _STEADY_AGREEMENTS) if held_still else 0
    if is_new:
        mounting.has_surroundings = held_still
