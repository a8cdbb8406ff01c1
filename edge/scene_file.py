"""The scene model's file: NumPy's zip of plain arrays. Nothing in it is code."""

import zipfile
from collections.abc import Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from edge.errors import ModelError
from edge.vision.scene.model import SceneModel

FORMAT = 1
DEFAULT_PATH = Path(__file__).parent / "models" / "scene.npz"


@cache
def load_scene_model(path: Path = DEFAULT_PATH) -> SceneModel:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
            if (found := arrays["format"]) != FORMAT:
                raise ModelError(f"{path} has format {found}, and this drawpoint reads {FORMAT}")
            model: SceneModel = _build(SceneModel, "", arrays)
            return model
    except (OSError, EOFError, KeyError, ValueError, zipfile.BadZipFile) as error:
        raise ModelError(f"the scene model {path} cannot be read: {error}") from error


def save_scene_model(model: SceneModel, path: Path) -> None:
    partial = path.with_name(path.name + ".part")
    with partial.open("wb") as file:
        np.savez_compressed(file, format=FORMAT, **dict(_arrays(model, "")))
    partial.replace(path)


def _arrays(part: Any, prefix: str) -> Iterator[tuple[str, Any]]:
    for field in fields(part):
        value = getattr(part, field.name)
        if is_dataclass(value):
            yield from _arrays(value, f"{prefix}{field.name}.")
        else:
            yield prefix + field.name, value.astype("f2" if value.dtype.kind == "f" else "i4")


def _build(kind: Any, prefix: str, arrays: Mapping[str, Any]) -> Any:
    if is_dataclass(kind) and isinstance(kind, type):
        return kind(*(_build(f.type, f"{prefix}{f.name}.", arrays) for f in fields(kind)))
    stored = arrays[prefix.removesuffix(".")]
    return stored.astype(np.float32) if stored.dtype.kind == "f" else stored
