"""Whether a frame is fit to be measured, decided for the most part before it is outlined."""

from dataclasses import dataclass

import cv2
import numpy as np

from edge.arrays import Floats, Mask
from edge.messages.summary import State, Summary
from edge.vision.scene.cells import BARE, FINES, FOREIGN, PILE, cell_features
from edge.vision.scene.glance import CELL_PX, Glance
from edge.vision.scene.methods import Methods
from edge.vision.scene.model import SceneModel
from edge.vision.scene.pgrams import signature
from edge.vision.scene.visibility import Visibility, visibility

_LEAST_LEVEL = 17
_MOST_BLACK = 0.45
_MOST_BURNT = 0.28
_MOST_BLUR_PX, _MOST_BLUR_IF_IN_DOUBT_PX = 1.65, 1.4
_LEAST_CONTRAST, _NO_CONTRAST = 0.14, 0.05
_MOST_FOREIGN, _MOST_FOREIGN_IF_IN_DOUBT = 0.42, 0.3
_LEAST_ROCK = 0.6
_LEAST_HIDING_SHARE = 0.08
_OUTLINED_BY_RULE, _OUTLINED_IF_IN_DOUBT = 0.25, 0.05
_FRAGMENTS_IF_IN_DOUBT = 20
_DOUBT, _MOST_DOUBTFUL = 0.1, 0.38
_MOST_SOLID, _MOST_SOLID_IN_FINES = 0.6, 0.1


@dataclass(frozen=True)
class Refusal:
    state: State
    reason: str
    fines_share: float | None = None


_BLURRED = Refusal(State.BLURRED, "the picture is out of focus, shaken or smeared")


@dataclass(frozen=True)
class Clearance:
    """What a frame that may be outlined has still to show."""

    least_outlined: float = 0
    """The share that must have outlines. The more doubtful the view, the more."""
    least_fragments: int = 0
    """A few outlines can be drawn on anything."""
    is_certain: bool = False
    """Nearly every cell is clearly part of a pile."""
    is_fines: bool = False
    """Most cells look like fines."""
    hidden: Mask | None = None
    """The glance's cells in which something stands before the pile."""


def judge(glance: Glance, model: SceneModel, methods: Methods) -> Refusal | Clearance:
    if min(glance.box[2:]) < CELL_PX:
        return Refusal(State.NO_ROCK, f"the region is under {CELL_PX} px across")
    seen = visibility(glance)
    if refusal := _judge_light(seen):
        return refusal
    kinds = model.cell_net(cell_features(glance))
    if refusal := _judge_air(seen, kinds[seen.lit].mean(axis=0)):
        return refusal
    if methods == Methods.BEST:
        return _judge_content(kinds, seen, glance.inside)
    if methods == Methods.RULES:
        return Clearance(_OUTLINED_BY_RULE)
    if model.signature_map.is_rock(signature(glance, seen.lit)):
        return Clearance()
    return Refusal(State.NO_ROCK, "the view's p-gram signature is not that of rock")


def second_opinion(summary: Summary, solid_share: float, clearance: Clearance) -> Refusal | None:
    """Whether the outlines bear out a frame that was cleared. `solid_share` has no outline."""
    if summary.state == State.SCALE_UNCERTAIN:
        return Refusal(summary.state, summary.reason or "")
    if solid_share > _MOST_SOLID:
        return Refusal(
            State.OBSTRUCTED, f"{solid_share:.0%} of the region is solid and not outlined"
        )
    outlined = 0 if summary.fines_share is None else 1 - summary.fines_share
    has_enough = (summary.fragments or 0) >= clearance.least_fragments
    if has_enough and outlined * (1 - solid_share) > clearance.least_outlined:
        return None
    if clearance.is_fines or (clearance.is_certain and solid_share < _MOST_SOLID_IN_FINES):
        reason = "the pile is nearly all fines, with too few fragments for a size"
        return Refusal(State.NO_ROCK, reason, round(1 - outlined, 3))
    return Refusal(State.NO_ROCK, "too little of the region looks like broken rock")


def _judge_light(seen: Visibility) -> Refusal | None:
    if seen.bright_level < _LEAST_LEVEL:
        level = f"{seen.bright_level:.0f}"
        return Refusal(State.DARK, f"nine tenths of the region are at grey level {level} or below")
    if seen.black_share > _MOST_BLACK:
        return Refusal(State.DARK, f"{seen.black_share:.0%} of the region is black")
    if seen.burnt_share > _MOST_BURNT:
        return Refusal(State.GLARE, f"{seen.burnt_share:.0%} of the region is burnt out")
    return None


def _judge_air(seen: Visibility, shares: Floats) -> Refusal | None:
    if seen.blur_px > _MOST_BLUR_PX and seen.contrast > _NO_CONTRAST:
        return _BLURRED
    if seen.contrast > _LEAST_CONTRAST or shares[FINES] > 0.5:
        return None
    # A plain wall has no contrast either, but dust lets a trace of the pile through, or is bright.
    if shares[BARE] < 0.9 or (seen.contrast < _NO_CONTRAST and seen.bright_level > 130):
        reason = f"contrast is down to {seen.contrast:.0%}: dust, mist or a fogged lens"
        return Refusal(State.DUST, reason)
    return Refusal(State.NO_ROCK, "the region shows a plain surface")


def _judge_content(kinds: Floats, seen: Visibility, inside: Mask) -> Refusal | Clearance:
    lit, rock = seen.lit, kinds[..., PILE] + kinds[..., FINES]
    foreign = inside & np.where(lit, kinds[..., FOREIGN] > 0.5, rock < 0.5)
    hidden = _large_parts(foreign & lit, _LEAST_HIDING_SHARE * inside.sum())
    rest = lit & ~hidden
    is_certain = bool((rock[rest] > 1 - _DOUBT).sum() > 0.8 * rest.sum())
    if foreign[inside].mean() > (_MOST_FOREIGN if is_certain else _MOST_FOREIGN_IF_IN_DOUBT):
        reason = f"something other than rock fills {foreign[inside].mean():.0%} of the region"
        return Refusal(State.OBSTRUCTED, reason)
    if rock[rest].mean() < _LEAST_ROCK:
        return Refusal(State.NO_ROCK, "the region shows a bare surface, not broken rock")
    # Fur, fruit or foliage can pass for rock cell by cell, but leaves a doubt in many of them.
    if (kinds[rest][:, FOREIGN] > _DOUBT).mean() > _MOST_DOUBTFUL:
        return Refusal(State.NO_ROCK, "the region does not look like broken rock")
    if not is_certain and seen.blur_px > _MOST_BLUR_IF_IN_DOUBT_PX:
        return _BLURRED
    is_fines = bool(kinds[rest][:, FINES].mean() > 0.5)
    return Clearance(
        least_outlined=0 if is_certain and not is_fines else _OUTLINED_IF_IN_DOUBT,
        least_fragments=0 if is_certain else _FRAGMENTS_IF_IN_DOUBT,
        is_certain=is_certain,
        is_fines=is_fines,
        hidden=hidden if hidden.any() else None,
    )


def _large_parts(cells: Mask, least_cells: float) -> Mask:
    parts = np.asarray(cv2.connectedComponents(cells.view(np.uint8), connectivity=4)[1], np.intp)
    return np.asarray(cells & (np.bincount(parts.ravel()) >= least_cells)[parts])
