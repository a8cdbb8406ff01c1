"""Summaries of simulated pile faces, from the real pipeline, for `alarm_rates.py`."""

import hashlib

import cv2

from edge.analysis import analyze
from edge.simulation import Scene, random_look, render
from edge.sizing.view import View

# Far from the seeds that models are trained on.
SEED = 9_000_000
DRAW_POINTS = {
    "A": Scene(),
    "B": Scene(p50_mm=120, range_mm=3000, tilt_deg=10, look=random_look(SEED + 1)),
    "C": Scene(p50_mm=300, range_mm=7000, tilt_deg=35, look=random_look(SEED + 2)),
}
FINES_SHARES = 0.05, 0.1, 0.2, 0.4


def summary_of(scene, model, cache):
    """The cache keeps each picture and its scale."""
    key = hashlib.sha256(scene.model_dump_json().encode()).hexdigest()[:24]
    picture, view = cache / f"{key}.jpg", cache / f"{key}.view"
    if not view.exists():
        rendering = render(scene)
        cv2.imwrite(str(picture), rendering.image, [cv2.IMWRITE_JPEG_QUALITY, 92])
        view.write_text(View(scale={"marks": rendering.marks}).model_dump_json())
    return analyze(picture, view=View.model_validate_json(view.read_text()), model=model).summary


def faces(name, count, model, cache, **changes):
    """`count` faces of a draw point. Each set of changes has piles of its own."""
    first = SEED + int.from_bytes(hashlib.sha256(f"{name} {changes}".encode()).digest()[:4])
    scenes = (DRAW_POINTS[name].model_dump() | changes | {"seed": first + i} for i in range(count))
    return [summary_of(Scene(**scene), model, cache) for scene in scenes]
