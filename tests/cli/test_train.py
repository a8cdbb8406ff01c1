import json

import cv2
import numpy as np

from edge.model_file import load_model
from edge.simulation import Scene, render


def write_site(folder, seeds):
    """A site that outlines only its large rocks, which the default model cannot know."""
    for name in ("images", "labels"):
        (folder / name).mkdir(parents=True)
    for seed in seeds:
        pile = render(Scene(seed=seed, width_px=400, height_px=300, range_mm=2500))
        large = np.bincount(pile.labels.ravel()) > 1500
        cv2.imwrite(folder / "images" / f"{seed}.jpg", pile.image)
        cv2.imwrite(
            folder / "labels" / f"{seed}.png", (pile.labels * large[pile.labels]).astype("H")
        )
    return folder


def test_a_refitted_model_is_better_on_the_sites_other_pictures(command, tmp_path):
    site, other = write_site(tmp_path / "a", range(5)), write_site(tmp_path / "b", range(5, 8))
    status, out, _ = command("train", site, "--out", tmp_path / "site.dpm")
    assert status == 0 and "Fitted on 4 pictures, and scored on 1" in out
    assert load_model(tmp_path / "site.dpm").context.onnx == load_model().context.onnx
    old = json.loads(command("evaluate", other, "--json")[1])
    new = json.loads(command("evaluate", other, "--json", "--model", tmp_path / "site.dpm")[1])
    assert new["count_f1"] > old["count_f1"] + 0.1


def test_too_few_pictures_are_refused(command, tmp_path):
    status, _, errors = command("train", write_site(tmp_path, [1]), "--out", tmp_path / "m")
    assert status == 2 and "at least 3" in errors
