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
# Blur must be wide both against the view and in the camera's own pixels.
_MOST_BLUR_GLANCE_PX, _MOST_BLUR_FRAME_PX = 1.7, 2.2
_LEAST_CONTRAST, _NO_CONTRAST = 0.14, 0.05
_MOST_FOREIGN = 0.3
# What is far darker than the pile is as often a shadow, a wall or a belt as it is a machine.
_GLOOM, _GLOOM_WEIGHT = 0.4, 0.7
_LEAST_ROCK = 0.6
_LEAST_HIDING_SHARE = 0.08
_OUTLINED_BY_RULE, _OUTLINED_IF_IN_DOUBT = 0.25, 0.05
_DOUBT, _MOST_DOUBTFUL = 0.1, 0.38
_MOST_SOLID, _MOST_SOLID_IN_FINES = 0.6, 0.1


@dataclass(frozen=True)
class Refusal:
    state: State
    reason: str
    fines_share: float | None = None


@dataclass(frozen=True)
class Clearance:
    """What a frame that may be outlined has still to show."""

    least_outlined: float = 0
    """The share that must have outlines. The more doubtful the view, the more."""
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
    if refusal := _judge_air(seen, glance.reduction, kinds[seen.lit].mean(axis=0)):
        return refusal
    if methods == Methods.BEST:
        return _judge_content(kinds, seen.lit, glance)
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
    if outlined * (1 - solid_share) > clearance.least_outlined:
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


def _judge_air(seen: Visibility, reduction: float, shares: Floats) -> Refusal | None:
    blur_px = seen.blur_px * reduction
    is_blurred = seen.blur_px > _MOST_BLUR_GLANCE_PX and blur_px > _MOST_BLUR_FRAME_PX
    if is_blurred and seen.contrast > _NO_CONTRAST:
        return Refusal(State.BLURRED, "the picture is out of focus, shaken or smeared")
    if seen.contrast > _LEAST_CONTRAST or shares[FINES] > 0.5:
        return None
    # A plain wall has no contrast either, but dust lets a trace of the pile through, or is bright.
    if shares[BARE] < 0.9 or (seen.contrast < _NO_CONTRAST and seen.bright_level > 130):
        reason = f"contrast is down to {seen.contrast:.0%}: dust, mist or a fogged lens"
        return Refusal(State.DUST, reason)
    return Refusal(State.NO_ROCK, "the region shows a plain surface")


def _judge_content(kinds: Floats, lit: Mask, glance: Glance) -> Refusal | Clearance:
    inside, level = glance.inside, glance.cell_means(glance.grey)
    rock = kinds[..., PILE] + kinds[..., FINES]
    foreign = inside & np.where(lit, kinds[..., FOREIGN] > 0.5, rock < 0.5)
    gloomy = level < _GLOOM * np.percentile(level[lit], 75)
    if np.where(gloomy, _GLOOM_WEIGHT, 1)[foreign].sum() > _MOST_FOREIGN * inside.sum():
        reason = f"something other than rock fills {foreign[inside].mean():.0%} of the region"
        return Refusal(State.OBSTRUCTED, reason)
    hidden = _large_parts(foreign & lit, _LEAST_HIDING_SHARE * inside.sum())
    rest = lit & ~hidden
    if rock[rest].mean() < _LEAST_ROCK:
        return Refusal(State.NO_ROCK, "the region shows a bare surface, not broken rock")
    # Fur, fruit or foliage can pass for rock cell by cell, but leaves a doubt in many of them.
    if (kinds[rest][:, FOREIGN] > _DOUBT).mean() > _MOST_DOUBTFUL:
        return Refusal(State.NO_ROCK, "the region does not look like broken rock")
    is_certain = bool((rock[rest] > 1 - _DOUBT).mean() > 0.8)
    is_fines = bool(kinds[rest][:, FINES].mean() > 0.5)
    least_outlined = 0 if is_certain and not is_fines else _OUTLINED_IF_IN_DOUBT
    return Clearance(least_outlined, is_certain, is_fines, hidden if hidden.any() else None)


def _large_parts(cells: Mask, least_cells: float) -> Mask:
    parts = np.asarray(cv2.connectedComponents(cells.view(np.uint8), connectivity=4)[1], np.intp)
    return np.asarray(cells & (np.bincount(parts.ravel()) >= least_cells)[parts])
