"""The site correction: a power law from the visible surface's sizes to sieve sizes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from edge.arrays import Doubles
from edge.errors import ConfigError
from edge.messages.summary import Summary
from edge.sizing.passing import CORRECTION_PIVOT_MM, INTERVAL_SHARES, Curve, correct
from edge.sizing.pooling import pooled_curve
from edge.sizing.view import Correction

_FIT_SHARES = np.array([0.4, 0.5, 0.6, 0.7, 0.8])
# A fit to one or two samples hides its own error.
_ONE_SAMPLE_ERROR = 0.15
_LEAST_ERROR = 0.02
# Draws the exponent towards 1 while the samples span too few sizes to fix it.
_EXPONENT_RIDGE = 0.05


@dataclass(frozen=True)
class Comparison:
    """One sample's P50 and P80, in millimetres."""

    name: str
    faces: int
    sieved: Doubles
    visible: Doubles
    corrected: Doubles


def read_summaries(path: Path) -> list[Summary]:
    """Summaries, one a line, as `drawpoint analyze --json` or a subscriber writes them."""
    summaries = []
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        for number, line in enumerate(file, 1):
            try:
                summaries += [Summary.model_validate_json(line)] if line.strip() else []
            except ValidationError as error:
                first = error.errors()[0]
                cause = " ".join([*map(str, first["loc"]), first["msg"]])
                raise ConfigError(f"{path}: line {number} is not a summary: {cause}") from None
    return summaries


def match_samples(lab: Mapping[str, Curve], files: Sequence[Path]) -> dict[str, Path]:
    """Each file is named after its sample. One sample and one file belong together anyway."""
    if len(lab) == len(files) == 1:
        return dict(zip(lab, files, strict=True))
    names = {name.casefold(): name for name in lab}
    matched: dict[str, Path] = {}
    for file in files:
        name = names.get(file.stem.casefold())
        if name is None:
            raise ConfigError(f"{file} is named after none of the samples: {', '.join(lab)}")
        if name in matched:
            raise ConfigError(f"{file} and {matched[name]} are named after the same sample")
        matched[name] = file
    return matched


def fit_correction(
    lab: Mapping[str, Curve], seen: Mapping[str, Sequence[Summary]]
) -> tuple[Correction, list[Comparison]]:
    """Fit over the samples in `seen`, each with one uncorrected summary per pile face."""
    faces = {name: _usable_faces(name, summaries) for name, summaries in seen.items()}
    sieved = [_spanning(name, lab[name]) for name in faces]
    visible, sampling_error = zip(*map(pooled_curve, faces.values()), strict=True)
    x, y = (
        np.log([curve.size_at(_FIT_SHARES) / CORRECTION_PIVOT_MM for curve in curves]).ravel()
        for curves in (visible, sieved)
    )
    offset = x - x.mean()
    exponent = (offset @ y + _EXPONENT_RIDGE) / (offset @ offset + _EXPONENT_RIDGE)
    factor = np.exp(y.mean() - exponent * x.mean())
    try:
        fitted = Correction(factor=round(factor, 3), exponent=round(exponent, 3))
    except ValidationError:
        raise ConfigError(
            f"the sieve results and the pictures disagree too much (factor {factor:.3g}, exponent "
            f"{exponent:.3g}); check the camera's scale, the sieves' unit and the samples' names"
        ) from None

    comparisons = [
        Comparison(name, len(faces[name]), truth.size_at(INTERVAL_SHARES), mm, correct(mm, fitted))
        for name, truth, curve in zip(faces, sieved, visible, strict=True)
        for mm in [curve.size_at(INTERVAL_SHARES)]
    ]
    misfit = np.log([one.corrected / one.sieved for one in comparisons])
    error = _error_left(misfit, exponent * np.array(sampling_error))
    return fitted.model_copy(update={"error": error}), comparisons


def _error_left(misfit: Doubles, sampling_error: Doubles) -> tuple[float, float]:
    """The likeliest standard errors of log P50 and log P80, from (samples, 2) arrays.

    The faces' sampling error is in every interval already, so it must not count twice.
    """
    count = len(misfit)
    # New samples will fit worse than those that were fitted.
    squares = misfit**2 * (count + 1) / max(count - 1, 1)
    candidates = np.geomspace(_LEAST_ERROR, 0.9, 200)
    variance = candidates[:, None, None] ** 2 + sampling_error**2
    likeliest = candidates[(squares / variance + np.log(variance)).sum(axis=1).argmin(axis=0)]
    p50, p80 = np.hypot(likeliest, _ONE_SAMPLE_ERROR / count).round(3).tolist()
    return p50, p80


def _usable_faces(name: str, summaries: Sequence[Summary]) -> list[Summary]:
    faces = [summary for summary in summaries if summary.size_mm]
    if not faces:
        raise ConfigError(f"sample {name!r}: no summary has sizes in millimetres")
    if any(face.calibrated for face in faces):
        raise ConfigError(
            f"sample {name!r}: its summaries are already corrected; analyze the pictures again "
            "with a config that has no `correction`"
        )
    return faces


def _spanning(name: str, curve: Curve) -> Curve:
    low, high = _FIT_SHARES[[0, -1]]
    if curve.share[0] > low or curve.share[-1] < high:
        raise ConfigError(
            f"sample {name!r}: the sieves cover {curve.share[0]:.0%} to {curve.share[-1]:.0%} "
            f"passing, and the fit needs {low:.0%} to {high:.0%}"
        )
    return curve
