"""From a picture and its outlines to the sizes in a summary."""

from dataclasses import dataclass, replace

import numpy as np

from edge.arrays import Doubles, Image, Labels, Mask
from edge.messages.summary import State, Summary
from edge.sizing.curves import fit_rosin_rammler, fit_swebrec, significant
from edge.sizing.fines import Background, sample_background
from edge.sizing.fragments import Fragments, Outlines, size_outlines
from edge.sizing.geometry import Geometry, ScaleUncertain, region_mask
from edge.sizing.objects import object_mask
from edge.sizing.passing import INTERVAL_SHARES, Z_95, Curve, below_resolution
from edge.sizing.view import SURFACE_ERROR, View

__all__ = ["Measurement", "measure", "region_mask"]

# Outlines are found from about 100 px of area, which is a disc 11.3 px wide.
RESOLUTION_PX = 12.0
_ERROR_PER_EXTRAPOLATED_LOG = 0.5
_LEAST_OUTLINED_SHARE = 0.01
# The range of Rosin-Rammler exponents that blasted rock shows.
_UNIFORMITY_RANGE = 0.7, 3.0


@dataclass(frozen=True)
class Measurement:
    summary: Summary
    labels: Labels
    """The labels given, less what is outside the region, excluded or a scale object."""
    fragments: Fragments
    unsized_share: float = 0
    """As in the summary, which has it only with sizes."""


def measure(
    image: Image, labels: Labels, view: View, hidden: Mask | None = None, solid: Mask | None = None
) -> Measurement:
    """Size the fragments that `labels` outlines in `image`. No array is changed.

    `hidden` marks pixels where something stands before the pile. `solid` is a map of the whole
    picture, at any size, of where ground without an outline must not count as fines.
    """
    if labels.shape != image.shape[:2]:
        raise ValueError(f"labels of shape {labels.shape} do not fit an image of {image.shape}")
    try:
        geometry = Geometry.of(view, labels.shape)
        region, objects = geometry.region_mask(), object_mask(image)
        if hidden is not None:
            objects |= hidden
        outlines = size_outlines(labels, region, objects, geometry)
    except ScaleUncertain as error:
        summary = Summary(state=State.SCALE_UNCERTAIN, reason=str(error))
        return Measurement(summary, np.zeros(labels.shape, np.int32), Fragments.none())
    background = sample_background(image, outlines.labels, region > objects, solid, geometry)
    summary = _summarise(outlines, background, view)
    return Measurement(summary, outlines.labels, outlines.fragments, background.unsized_share)


def _summarise(outlines: Outlines, background: Background, view: View) -> Summary:
    limit = RESOLUTION_PX * background.coarse_pixel
    order = np.argsort(outlines.size)
    order = order[outlines.size[order] > limit]
    size = outlines.size[order]
    weight = outlines.area[order] / max(outlines.area.sum() + background.fines_area, 1e-12)
    if weight.sum() < _LEAST_OUTLINED_SHARE:
        reason = f"almost no fragment wider than {RESOLUTION_PX:g} px was found in the region"
        return Summary(state=State.NO_ROCK, reason=reason, fragments=len(outlines.fragments))

    fines_share = max(1 - float(weight.sum()), 0)
    passing = fines_share + np.cumsum(weight) - weight / 2
    curve = Curve(np.append(limit, size), np.append(fines_share, passing))
    fit_shares = fines_share + (1 - fines_share) * np.linspace(0.05, 0.95, 19)
    fit = fit_rosin_rammler(curve.size_at(fit_shares), fit_shares)
    curve = replace(curve, tail_n=float(np.clip(fit.n if fit else 1, *_UNIFORMITY_RANGE)))
    error = _frame_error(curve, weight)
    correction = view.correction if view.scale else None
    if correction:
        curve, error = curve.corrected(correction), error * correction.exponent

    sizes, resolution = curve.sizes(), significant(curve.size[0])
    extrapolated = below_resolution(sizes, resolution)
    summary = Summary(
        state=State.MEASURED,
        fragments=len(outlines.fragments),
        fines_share=round(fines_share, 3),
        shadow_share=round(background.shadow_share, 3),
        unsized_share=round(background.unsized_share, 3),
        extrapolated=extrapolated + ["cu"] * ("p10" in extrapolated),
        top_cut=bool(outlines.fragments.cut[order[-1]]),
        cu=significant(curve.size_at(0.6) / curve.size_at(0.1)),
        calibrated=correction is not None,
    )
    if view.scale is None:
        return summary.model_copy(update={"size_px": sizes})
    systematic = correction.error if correction else SURFACE_ERROR
    fit_sizes = curve.size_at(fit_shares)
    return summary.model_copy(
        update={
            "size_mm": sizes,
            "interval_mm": curve.intervals(Z_95 * np.hypot(error, systematic)),
            "systematic_error": systematic,
            "passing": curve.passing(view.sieves_mm, resolution),
            "resolution_mm": resolution,
            "rosin_rammler": fit_rosin_rammler(fit_sizes, fit_shares),
            "swebrec": fit_swebrec(fit_sizes, fit_shares),
        }
    )


def _frame_error(curve: Curve, weight: Doubles) -> Doubles:
    """Standard error of log P50 and log P80 from having seen only these rocks.

    The error of the share passing is that of a weighted mean; the curve's slope turns it into size.
    """
    share, size = INTERVAL_SHARES, curve.size_at(INTERVAL_SHARES)
    finer = curve.size[1:] < size[:, None]
    share_error = np.sqrt((finer - share[:, None]) ** 2 @ weight**2)
    slope = -curve.tail_n * (1 - share) * np.log1p(-share)
    extrapolated_log = np.maximum(np.log(curve.size[0] / size), 0)
    return np.asarray(np.hypot(share_error / slope, _ERROR_PER_EXTRAPOLATED_LOG * extrapolated_log))
