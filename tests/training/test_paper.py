import json
from dataclasses import replace

import cv2
import numpy as np
import pytest
from sklearn.svm import SVC

from edge.model_file import load_model
from edge.simulation import Scene, render
from edge.training.fitting import features_at
from edge.training.paper import experiments, measures, recipe
from edge.training.paper.samples import Samples, labelling_mask, sample
from edge.training.picture import IGNORE, Picture
from edge.vision.boundary import decide
from tests.support.command import command

__all__ = ["command"]


@pytest.fixture(autouse=True)
def short_search(monkeypatch):
    monkeypatch.setattr(recipe, "SEARCH_SAMPLES", 400)


def pile(seed):
    rendering = render(Scene(seed=seed, width_px=256, height_px=192, range_mm=2000))
    return Picture(str(seed), rendering.image, rendering.labels)


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    for name in ("images", "labels"):
        (folder / name).mkdir()
    for picture in map(pile, range(5)):
        cv2.imwrite(folder / "images" / f"{picture.name}.png", picture.image)
        cv2.imwrite(folder / "labels" / f"{picture.name}.png", picture.labels.astype("H"))
    return folder


@pytest.mark.parametrize(("side_px", "line_px", "left_out_px"), [(2000, 4, 11), (1000, 2, 5)])
def test_the_line_and_the_mask_follow_the_resolution(side_px, line_px, left_out_px):
    labels = np.ones((side_px, side_px), np.int32)
    labels[:, side_px // 2 :] = 2
    labels[:10] = IGNORE
    line, other = labelling_mask(labels)
    assert line[500].sum() == line_px
    assert (~line[500] & ~other[500]).sum() == 2 * left_out_px
    assert not (line | other)[:10].any()


def test_a_patch_gives_the_features_of_its_place_in_the_picture():
    grey = np.random.default_rng(0).integers(256, size=(60, 70), dtype=np.uint8)
    bank = recipe.compressed_bank(np.random.default_rng(1), 23)
    patches = Samples(np.stack([grey[5:28, 9:32], grey[30:53, 40:63]]), np.array([True, False]))
    chosen = np.zeros(grey.shape, bool)
    chosen[[16, 41], [20, 51]] = True
    assert np.array_equal(patches.features(bank), features_at(bank, grey[None], chosen))


def test_the_exported_graph_decides_as_the_svc_does():
    rng = np.random.default_rng(0)
    split = recipe.Split(sample(rng, [pile(0)], 300), sample(rng, [pile(1)], 300))
    fit = recipe.fit_classifier(recipe.compressed_bank(rng), split)
    x, other = split.fitted.features(fit.bank), split.judging.features(fit.bank)
    svc = SVC(C=fit.c, gamma=fit.gamma).fit((x - x.mean(0)) / x.std(0), split.fitted.is_boundary)
    expected = svc.decision_function((other - x.mean(0)) / x.std(0))
    assert split.fitted.is_boundary.mean() == 0.5
    assert decide(fit.svm, other) == pytest.approx(expected, abs=0.02)


def test_the_watershed_measure_tells_a_true_map_from_a_misplaced_one():
    labels = np.ones((300, 300), np.int32)
    labels[:, 150:] = 2
    picture, ridge = Picture("", None, labels), np.zeros(labels.shape, np.float32)
    ridge[:, 150] = 1
    assert measures.watershed_figures([(ridge, picture)]) == {"precision": 1, "recall": 1}
    assert measures.watershed_figures([(np.roll(ridge, 20, 1), picture)])["recall"] == 0


def test_the_papers_model_runs_in_analyze(command, site, tmp_path):
    model = tmp_path / "paper.dpm"
    assert command("train", site, "--recipe", "paper", "--out", model)[0] == 0
    assert load_model(model).context is None and len(load_model(model).bank.features) == 20
    _, out, _ = command("analyze", site / "images" / "0.png", "--model", model, "--json")
    summary = json.loads(out)
    assert summary["model"].startswith("paper@") and summary["fragments"] > 3


def test_the_experiments_give_figures_and_plots(command, site, tmp_path, monkeypatch):
    few = {name: [replace(trials[0], samples=400)] for name, trials in experiments.SERIES.items()}
    monkeypatch.setattr(experiments, "SERIES", few)
    assert command("experiments", site, "--out", tmp_path)[0] == 0
    results = json.loads((tmp_path / "results.json").read_text())
    assert 0.6 < results["recipe"][0]["accuracy"] < results["model"][0]["accuracy"]
    assert cv2.imread(tmp_path / "plots.png").std() > 10
