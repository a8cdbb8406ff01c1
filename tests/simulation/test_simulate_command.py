import json

import cv2
import numpy as np
import pytest
from typer.testing import CliRunner

from edge.cli.simulate import app
from edge.errors import ConfigError
from edge.simulation import Scene, render
from edge.sizing.view import Scale


def simulate(folder, *options):
    size = ["--width-px", "160", "--height-px", "90"]
    CliRunner().invoke(app, [str(folder), *size, *options], catch_exceptions=False)


def test_the_folder_holds_pictures_labels_and_truth_that_agree(tmp_path):
    simulate(tmp_path, "--count", "2", "--seed", "5", "--p50-mm", "300")
    assert len(list(tmp_path.glob("*/*"))) == 6
    truth = json.loads((tmp_path / "truth/pile-000006.json").read_text())
    labels = cv2.imread(str(tmp_path / "labels/pile-000006.png"), cv2.IMREAD_UNCHANGED)
    again = render(Scene(**truth["scene"]))
    assert labels.dtype == np.uint16
    assert np.array_equal(labels, again.labels)
    assert np.array_equal(cv2.imread(str(tmp_path / "images/pile-000006.png")), again.image)
    assert truth["size_mm"]["p50"] == 300
    assert len(truth["rocks"]) == labels.max()
    assert len(Scale.model_validate(truth["scale"]).marks) == 3


def test_nothing_is_overwritten(tmp_path):
    mine = tmp_path / "labels/pile-000001.png"
    mine.parent.mkdir()
    mine.write_bytes(b"mine")
    with pytest.raises(ConfigError, match=r"pile-000001\.png exists"):
        simulate(tmp_path)
    assert list(tmp_path.glob("*/*")) == [mine]


def test_a_bad_option_is_named(tmp_path):
    with pytest.raises(ConfigError, match=r"--tilt-deg: .* 45"):
        simulate(tmp_path, "--varied", "--tilt-deg", "60")
