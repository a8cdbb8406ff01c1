import io
import json
import zipfile
from dataclasses import replace

import pytest

from edge.errors import ModelError
from edge.model_file import DEFAULT_PATH, LARGEST_BYTES, load_model, parse_model, save_model
from edge.vision.haar import Bank, square


def repacked(change):
    with zipfile.ZipFile(DEFAULT_PATH) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    change(parts)
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return packed.getvalue()


def test_the_default_is_small_and_says_where_it_came_from():
    assert DEFAULT_PATH.stat().st_size < 3e6
    assert "muckpile/train" in load_model().trained_on
    assert load_model().scores["muckpile/val"]["area_f1"] > 0.85


def test_a_saved_model_loads_as_it_was(tmp_path):
    model = load_model()
    save_model(model, tmp_path / "copy.dpm")
    copy = load_model(tmp_path / "copy.dpm")
    assert (copy.name, copy.bank, copy.svm.onnx) == (model.name, model.bank, model.svm.onnx)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda parts: parts.update({"svm.onnx": parts["svm.onnx"][:-1] + b"?"}), "checksum"),
        (lambda parts: parts.pop("context.onnx"), "checksum"),
        (lambda parts: parts.pop("manifest.json"), "no 'manifest.json'"),
        (lambda parts: parts.update({"manifest.json": json.dumps({"format": 2})}), "format 2"),
        (lambda parts: parts.update({"bomb": bytes(LARGEST_BYTES)}), "limit"),
    ],
)
def test_an_altered_file_is_refused_with_the_cause(change, cause):
    with pytest.raises(ModelError, match=cause):
        parse_model(repacked(change))


def test_a_cut_or_missing_file_is_named(tmp_path):
    (tmp_path / "half.dpm").write_bytes(DEFAULT_PATH.read_bytes()[:100_000])
    with pytest.raises(ModelError, match=r"half\.dpm: is damaged"):
        load_model(tmp_path / "half.dpm")
    with pytest.raises(ModelError, match=r"none\.dpm: No such file"):
        load_model(tmp_path / "none.dpm")


@pytest.mark.parametrize(("channel", "count"), [(99, 24), (0, 3)])
def test_a_bank_that_does_not_fit_the_rest_is_refused(tmp_path, channel, count):
    save_model(replace(load_model(), bank=Bank((square(channel, 1),) * count)), tmp_path / "m")
    with pytest.raises(ModelError):
        load_model(tmp_path / "m")
