"""The recipe of the scene model, and its file."""

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from edge.errors import ModelError
from edge.scene_file import DEFAULT_PATH, load_scene_model, save_scene_model
from edge.training.scene import spectra
from edge.training.scene.frames import simulated_pile
from edge.training.scene.recipe import fit_scene_model
from edge.vision.scene.cells import PILE, cell_features
from edge.vision.scene.glance import Glance
from edge.vision.scene.pgrams import signature
from tests.support.views import pile


def test_a_small_fit_tells_rock_from_noise_after_saving(tmp_path):
    fitted = fit_scene_model([simulated_pile(2, 512, 384)], 100, lambda steps, name: steps)
    save_scene_model(fitted, tmp_path / "scene.npz")
    model = load_scene_model(tmp_path / "scene.npz")
    noise = np.random.default_rng(0).integers(0, 256, pile().shape, np.uint8)
    rock, static = Glance.of(pile()), Glance.of(noise)
    assert model.cell_net(cell_features(rock))[..., PILE].mean() > 0.6
    assert model.cell_net(cell_features(static))[..., PILE].mean() < 0.3
    assert not model.signature_map.is_rock(signature(static, static.inside))


def test_the_table_of_trees_answers_as_scikit_learn_does(monkeypatch):
    rng, bagged = np.random.default_rng(0), RandomForestClassifier(5, random_state=0)
    monkeypatch.setattr(spectra, "RandomForestClassifier", lambda *_, **__: bagged)
    features, unseen = rng.random((2, 200, 4), np.float32)
    forest = spectra.fit_forest(list(features), (features.sum(axis=1) // 1.4).astype(int).tolist())
    assert forest(unseen) == pytest.approx(bagged.predict_proba(unseen))


def test_a_cut_or_newer_file_is_refused_by_name(tmp_path):
    (tmp_path / "cut.npz").write_bytes(DEFAULT_PATH.read_bytes()[:5000])
    np.savez(tmp_path / "newer.npz", format=2)
    with pytest.raises(ModelError, match=r"cut\.npz cannot be read"):
        load_scene_model(tmp_path / "cut.npz")
    with pytest.raises(ModelError, match="has format 2, and this drawpoint reads 1"):
        load_scene_model(tmp_path / "newer.npz")
