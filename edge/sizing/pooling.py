"""One curve from the summaries of several pile faces."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
from pydantic import Field

from edge.arrays import Doubles
from edge.messages.summary import Intervals, Passing, Payload, Share, Size, Sizes, Summary
from edge.sizing.passing import INTERVAL_SHARES, PERCENTILES, Z_95, Curve, below_resolution

_GRID_POINTS = 256
_RESAMPLES = 400
# How many faces' worth of trust the frames' own intervals get beside the spread between faces.
_PRIOR_FACES = 2


class Pooled(Payload):
    """The mean passing curve of several pile faces."""

    faces: int = Field(description="Pile faces pooled.")
    size_mm: Sizes = Field(description="Points of the mean curve; `top` is the largest seen.")
    interval_mm: Intervals = Field(description="95% intervals, from resampling the faces.")
    passing: list[Passing] = Field(description="The last face's sieve series.")
    fines_share: Share = Field(description="Mean of the faces' fines shares.")
    resolution_mm: Size = Field(description="The coarsest resolution limit among the faces.")
    extrapolated: list[str] = Field(description="Values that lie below the resolution limit.")
    calibrated: bool = Field(description="True if every face was corrected to sieve results.")


def pool(summaries: Sequence[Summary]) -> Pooled | None:
    """Pool one summary per pile face; repeats of a face must be left out by the caller.

    Summaries without sizes in millimetres are passed over. None if that leaves nothing.
    """
    faces = [summary for summary in summaries if summary.size_mm]
    if not faces:
        return None
    curve, sampling_error = pooled_curve(faces)
    systematic = np.max([face.systematic_error or (0, 0) for face in faces], axis=0)
    resolution_mm = max(face.resolution_mm or curve.size[0] for face in faces)
    sizes = curve.sizes()
    return Pooled(
        faces=len(faces),
        size_mm=sizes,
        interval_mm=curve.intervals(Z_95 * np.hypot(sampling_error, systematic)),
        passing=curve.passing([sieve.sieve_mm for sieve in faces[-1].passing], resolution_mm),
        fines_share=round(float(np.mean([face.fines_share or 0 for face in faces])), 3),
        resolution_mm=resolution_mm,
        extrapolated=below_resolution(sizes, resolution_mm),
        calibrated=all(face.calibrated for face in faces),
    )


def pooled_curve(faces: Sequence[Summary]) -> tuple[Curve, Doubles]:
    """The mean curve of faces with sizes, and the standard errors of its log P50 and log P80."""
    curves = [_rebuild(face) for face in faces]
    own_variance = _sampling_variances(faces).mean(axis=0)
    count = len(curves)
    if count == 1:
        return curves[0], np.sqrt(own_variance)
    smallest, largest = min(c.size[0] for c in curves), max(c.size[-1] for c in curves)
    grid = np.geomspace(smallest, largest, _GRID_POINTS)
    shares = np.array([curve.share_at(grid) for curve in curves])
    log_grid = np.log(grid)
    resampled = [np.interp(INTERVAL_SHARES, mean, log_grid) for mean in _draws(count) @ shares]
    squares_between = np.var(resampled, axis=0) * count**2
    freedom = count - 1 + _PRIOR_FACES
    face_variance = (squares_between + _PRIOR_FACES * own_variance) / freedom
    # The spread between few faces is itself uncertain: Student's t at 95%, to second order.
    widening = (Z_95 + 2.37 / freedom + 3.9 / freedom**2) / Z_95
    return Curve(grid, shares.mean(axis=0)), widening * np.sqrt(face_variance / count)


@lru_cache(maxsize=8)
def _draws(count: int) -> Doubles:
    """Each resample's weights. A site's draw points have much the same number of faces."""
    return (
        np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), _RESAMPLES) / count
    )


def _rebuild(face: Summary) -> Curve:
    """A face's curve, from every point of it that the summary holds."""
    assert face.size_mm
    top = face.size_mm.top
    knots = [(getattr(face.size_mm, name), share) for name, share in PERCENTILES.items()]
    knots += [(sieve.sieve_mm, sieve.share) for sieve in face.passing if sieve.sieve_mm < top]
    if face.resolution_mm and face.fines_share is not None:
        knots.append((face.resolution_mm, face.fines_share))
    size, share = np.array(sorted([*knots, (top, 1)])).T
    return Curve(size, np.maximum.accumulate(share))


def _sampling_variances(faces: Sequence[Summary]) -> Doubles:
    """(faces, 2): the part of each face's own intervals that more faces reduce."""
    none = (1, 1), (1, 1)
    ends = np.log(
        [(f.interval_mm.p50, f.interval_mm.p80) if f.interval_mm else none for f in faces]
    )
    systematic = np.square([face.systematic_error or (0, 0) for face in faces])
    return np.asarray(np.maximum((np.diff(ends)[..., 0] / (2 * Z_95)) ** 2 - systematic, 0))
