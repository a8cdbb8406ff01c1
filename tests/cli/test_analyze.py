import json
import os

import cv2
import numpy as np
import pytest

import edge
from edge.simulation import Scene, render


@pytest.fixture
def pile(tmp_path):
    (tmp_path / "in").mkdir()
    path = tmp_path / "in" / "pile.JPG"
    cv2.imwrite(path, render(Scene(seed=1, width_px=641, height_px=401, range_mm=3000)).image)
    return path


def test_json_labels_and_overlay_agree_with_the_library(command, pile, tmp_path):
    outputs = "--labels", tmp_path / "l", "--overlay", tmp_path / "o"
    status, out, _ = command("analyze", pile.parent, "--mm-per-px", 4, "--json", *outputs)
    summary, library = json.loads(out), edge.analyze(pile, mm_per_px=4)
    assert (status, summary["file"], summary["state"]) == (0, "pile.JPG", "measured")
    assert summary["size_mm"]["p80"] == library.summary.size_mm.p80
    labels = cv2.imread(tmp_path / "l" / "pile.png", cv2.IMREAD_UNCHANGED)
    assert labels.dtype == np.uint16 and np.array_equal(labels, library.labels)
    assert cv2.imread(tmp_path / "o" / "pile.jpg").shape == (401, 641, 3)


def test_without_a_scale_no_millimetres_are_printed(command, pile):
    _, out, _ = command("analyze", pile)
    assert "P80 px" in out and "mm" not in out


def test_a_missing_file_is_reported_and_the_others_are_done(command, pile):
    status, out, _ = command("analyze", os.fsdecode(b"gone\xff.jpg"), pile, "--json")
    missing, done = map(json.loads, out.splitlines())
    assert (status, missing["state"], done["state"]) == (1, "no_image", "measured")
    assert "No such file" in missing["reason"]


def test_an_empty_frame_gets_no_size(command, tmp_path):
    cv2.imwrite(tmp_path / "flat.png", np.full((300, 400), 128, np.uint8))
    _, out, _ = command(
        "analyze", tmp_path, "--mm-per-px", 2, "--json", "--overlay", tmp_path / "o"
    )
    summary = json.loads(out)
    assert summary["state"] != "measured" and summary["reason"] and summary["size_mm"] is None


def test_an_overlay_never_replaces_a_picture(command, pile):
    picture = pile.rename(pile.with_suffix(".jpg"))
    before = picture.read_bytes()
    status, _, errors = command("analyze", picture, "--overlay", picture.parent)
    assert status == 2 and "would overwrite" in errors and picture.read_bytes() == before


def test_a_camera_of_a_config_gives_its_scale(command, pile, tmp_path):
    config = tmp_path / "node.yaml"
    config.write_text("site: s\nnode: n\ncameras:\n  a: {source: in, scale: {mm_per_px: 8}}\n")
    _, out, _ = command("analyze", pile, "--config", config, "--camera", "a", "--json")
    assert json.loads(out)["size_mm"]["p50"] == edge.analyze(pile, mm_per_px=8).summary.size_mm.p50
    status, _, errors = command("analyze", pile, "--config", config, "--camera", "b")
    assert status == 2 and "must be one of" in errors


@pytest.mark.parametrize("scale", ["0", "-1", "nan", "inf"])
def test_an_impossible_scale_is_refused(command, pile, scale):
    status, out, errors = command("analyze", pile, "--mm-per-px", scale)
    assert (status, out) == (2, "") and "mm_per_px" in errors


def test_the_library_refuses_an_array_that_is_no_picture():
    with pytest.raises(edge.DrawpointError, match="float64"):
        edge.analyze(np.zeros((50, 50, 3)))


def test_bench_reports_stages_memory_and_cameras(command, pile):
    status, out, _ = command("bench", pile, "--repeats", 1)
    assert status == 0
    assert all(part in out for part in ("context net", "peak memory", "stock SVM on", "can serve"))
