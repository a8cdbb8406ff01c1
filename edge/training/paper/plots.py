"""The experiments' results as one sheet of plots."""

from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from edge.training.paper.experiments import Results, Row

_ACCURACY = "balanced accuracy, %"


def draw(results: Results, path: Path) -> None:
    sheet = Figure(figsize=(11, 6.4), layout="constrained")
    patch, features, seeds, samples, times, lines = sheet.subplots(2, 3).flat
    _curve(patch, results["patch"], "patch_px", "20 compressed features")
    _curve(patch, results["raw"], "patch_px", "raw pixels")
    patch.set(title="Patch size", xlabel="side, px", xticks=range(5, 24, 2))
    patch.legend()
    _curve(features, results["features"], "features")
    features.set(title="Number of features", xlabel="features", xscale="log")
    _curve(seeds, results["seeds"], "seed")
    seeds.set(title="Five random banks", xlabel="seed", xticks=range(5))
    seeds.lines[0].set_linestyle("")
    _curve(samples, results["samples"], "samples")
    samples.set(title="Training samples", xlabel="samples")
    for other in (features, seeds, samples):
        other.sharey(patch)
    patch.autoscale()

    timed = [row for row in results["features"] if row["features"] >= 20]
    bars = times.bar([str(row["features"]) for row in timed], [r["predict_4mp_s"] for r in timed])
    times.bar_label(bars)
    times.set(title="Prediction time", xlabel="features", ylabel="seconds for 4 MP")
    for shift, name, label in ((-0.2, "watershed", "paper"), (0.2, "model_watershed", "model")):
        heights = [100 * results[name][0][key] for key in ("precision", "recall")]
        lines.bar_label(lines.bar(np.arange(2) + shift, heights, 0.4, label=label), fmt="%.1f")
    lines.set(title="Marker watershed", ylabel="%", ylim=(0, 120))
    lines.set_xticks(range(2), ["precision", "recall"])
    lines.legend(ncols=2)
    sheet.savefig(path, dpi=90)


def _curve(axes: Axes, rows: list[Row], key: str, label: str | None = None) -> None:
    axes.plot(
        [row[key] for row in rows], [100 * row["accuracy"] for row in rows], "o-", label=label
    )
    axes.set_ylabel(_ACCURACY)
    axes.grid(True, alpha=0.3)
