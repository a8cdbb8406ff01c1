"""Pattern spectra and colour classes against their simple rules, on pictures not fitted on.

    python -m tests.benchmarks.scene_methods DATASET...

Each DATASET has images/ and labels/. With these reference outlines, only the method counts.
"""

import sys
from functools import partial
from pathlib import Path

import cv2
import numpy as np

from edge.scene_file import load_scene_model
from edge.simulation import random_scene, render
from edge.sizing.measure import measure
from edge.sizing.view import View
from edge.training.picture import IGNORE, Picture
from edge.training.scene.frames import simulated_fines, simulated_pile
from edge.training.scene.spectra import labelled_patches, true_class
from edge.vision.scene.colours import colour_classes, six_numbers
from edge.vision.scene.glance import Glance
from edge.vision.scene.texture import CLASSES, solid_ground

TEXTURE = load_scene_model().texture
WASTES = {
    "darker and bluer": (0.55, 0.58, 0.66),
    "only bluer": (0.88, 1.02, 1.15),
    "only darker": (0.55, 0.55, 0.55),
}


def labelled(folder):
    for path in sorted(Path(folder, "images").iterdir()):
        labels = cv2.imread(str(Path(folder, "labels", f"{path.stem}.png")), cv2.IMREAD_UNCHANGED)
        yield Picture(path.stem, cv2.imread(str(path)), labels.astype(np.int32))


def fines_error(picture, by_rule, loses_rock):
    """How far the fines share is off, if the largest rock has its outline or has lost it."""
    labels = picture.labels % IGNORE
    truth = measure(picture.image, labels, View()).summary.fines_share
    if loses_rock:
        labels = labels * (labels != np.bincount(labels.ravel(), minlength=2)[1:].argmax() + 1)
    solid = None
    if by_rule is not None:
        chances = partial(TEXTURE.solid_chances, by_rule=by_rule)
        solid = solid_ground(picture.image, labels, labels >= 0, chances)
    found = measure(picture.image, labels, View(), solid=solid).summary.fines_share
    return np.nan if None in (truth, found) else abs(found - truth)


def spectra(name, pictures):
    rng = np.random.default_rng(0)
    patches = [pair for picture in pictures for pair in labelled_patches(rng, picture, 12)]
    greys, is_solid = [grey for grey, _ in patches], np.array([solid for _, solid in patches])
    classes = [CLASSES[true_class(picture)] for picture in pictures]
    print(f"\n{name}: {len(pictures)} pictures, {is_solid.sum()} of {len(patches)} patches solid")
    for method, by_rule in ("trees", False), ("rule", True), ("all fines", None):
        errors = [
            np.nanmean([fines_error(p, by_rule, lost) for p in pictures]) for lost in (False, True)
        ]
        line = "fines share off by {:.3f}, or {:.3f} with a rock lost".format(*errors)
        if by_rule is not None:
            right = (TEXTURE.solid_chances(greys, by_rule) > 0.5) == is_solid
            found = [TEXTURE.pile_class(Glance.of(p.image), by_rule) for p in pictures]
            line += f"; solid {right[is_solid].mean():.0%}, fines {right[~is_solid].mean():.0%}"
            line += f"; class {np.mean(np.equal(found, classes)):.0%}"
        print(f"  {method:10}{line}")


def colours(name, tint):
    right = {"k-means": [], "rule": []}
    for seed in range(20):
        scene = random_scene(seed, 640, 400)
        waste_rgb = np.clip(np.multiply(scene.look.rock_rgb, tint), 0, 1).tolist()
        look = scene.look.model_copy(update={"waste_share": 0.3, "waste_rgb": waste_rgb})
        face = render(scene.model_copy(update={"look": look}))
        rows = [(r.label, r.colour_class, r.visible_px) for r in face.rocks if r.visible_px > 100]
        labels, truth, area_px = np.array(rows).T
        for method, scores in right.items():
            numbers = six_numbers(face.image, face.labels, labels)
            found = colour_classes(numbers, area_px, by_rule=method == "rule").classes
            scores.append(max(np.average(found == t, weights=area_px) for t in (truth, 1 - truth)))
    shares = (f"{method} {np.mean(scores):.0%}" for method, scores in right.items())
    print(f"waste {name}, area classed rightly:", *shares)


def main():
    for folder in sys.argv[1:]:
        spectra(folder, list(labelled(folder)))
    spectra("simulated", [*map(simulated_pile, range(40)), *map(simulated_fines, range(8))])
    for name, tint in WASTES.items():
        colours(name, tint)


if __name__ == "__main__":
    main()
