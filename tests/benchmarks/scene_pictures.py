"""Draws the three pictures of docs/scenes.md from simulated frames.

python -m tests.benchmarks.scene_pictures docs/img
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

from edge import analyze
from edge.scene_file import load_scene_model
from edge.simulation import Look
from edge.vision.scene.glance import Glance
from edge.vision.scene.pgrams import MAP_SIDE, signature
from edge.vision.scene.spectra import pattern_spectra
from edge.vision.scene.texture import levelled
from tests.benchmarks.scene_frames import drawn
from tests.support.views import pile

MODEL = load_scene_model()


def show(axes, image, title):
    axes.imshow(image[..., ::-1])
    axes.set_title(title, size=10)
    axes.axis("off")


def signatures():
    others = dict(drawn(np.random.default_rng(0)))
    frames = {"coarse pile": pile(p50_mm=300), "fine pile": pile(p50_mm=60)}
    frames |= {name: others[name] for name in ("shotcrete", "mesh", "bricks", "text")}
    figure, axes = plt.subplot_mosaic("012mm;345mm", figsize=(10, 3.6), layout="constrained")
    shares = MODEL.signature_map.rock_share.reshape(MAP_SIDE, MAP_SIDE)
    figure.colorbar(axes["m"].imshow(shares, cmap="YlGn"), label="share of rock in fitting")
    units = []
    for number, (name, image) in enumerate(frames.items()):
        glance = Glance.of(image)
        own = signature(glance, glance.inside)
        verdict = "rock" if MODEL.signature_map.is_rock(own) else "not rock"
        show(axes[str(number)], image, f"{number + 1}. {name}: {verdict}")
        units.append(MODEL.signature_map.place(own)[0])
        row, col = divmod(units[-1], MAP_SIDE)
        col += 0.6 * (units.count(units[-1]) - 1)
        box = {"boxstyle": "circle", "facecolor": "white"}
        axes["m"].text(col, row, number + 1, ha="center", va="center", bbox=box)
    return figure


def spectra():
    figure, axes = plt.subplots(2, 3, figsize=(10, 4.2), layout="constrained")
    for (above, below), p50_mm in zip(axes.T, (40, 130, 500), strict=True):
        glance = Glance.of(pile(p50_mm=p50_mm, top_ratio=2))
        show(above, glance.colour, f"P50 {p50_mm} mm: {MODEL.texture.pile_class(glance)}")
        by_size = pattern_spectra(levelled(glance)).sum(axis=2)[:, :-1]
        below.plot(2 ** np.arange(by_size.shape[1]), by_size.T / by_size.sum())
        below.set(xscale="log", xlabel="area of a detail, px", ylim=(0, 0.15))
    axes[1, 0].set_ylabel("share of the spectra")
    axes[1, 0].legend(["bright (max-tree)", "dark (min-tree)"])
    return figure


def colours():
    face = pile(width_px=768, height_px=480, range_mm=3500, look=Look(waste_share=0.3))
    result = analyze(face, mm_per_px=4.25)
    figure, axes = plt.subplots(1, 3, figsize=(10, 2.4), layout="constrained")
    show(axes[0], face, "30% of the rocks are waste")
    for own, found in zip(axes[1:], result.summary.colour_classes, strict=True):
        kept = np.isin(result.labels, result.fragments.label[result.colours.classes == found.id])
        title = f"class {found.id}: {found.share:.0%}, P50 {found.p50_mm:.0f} mm"
        show(own, np.where(kept[..., None], face, 255), title)
    return figure


if __name__ == "__main__":
    for draw in signatures, spectra, colours:
        draw().savefig(Path(sys.argv[1], f"scene-{draw.__name__}.jpg"), dpi=100)
