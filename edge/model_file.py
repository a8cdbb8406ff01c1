"""The model file: a zip of ONNX graphs and a JSON manifest. Nothing in it is code."""

import hashlib
import io
import zipfile
from functools import cache
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from edge.errors import ModelError
from edge.vision.boundary import CHANNELS
from edge.vision.context import MAPS
from edge.vision.graph import Graph
from edge.vision.haar import Bank, Feature
from edge.vision.model import Model
from edge.vision.planes import PLANES
from edge.vision.regions import REGION_FEATURES

FORMAT = 1
DEFAULT_PATH = Path(__file__).parent / "models" / "default.dpm"
LARGEST_BYTES = 32 * 2**20

_MANIFEST, _CHECKSUM = "manifest.json", "sha256"
_CONTEXT, _SVM, _REGION_SCORE = "context.onnx", "svm.onnx", "region_score.onnx"


class _Format(BaseModel):
    format: int


class _Manifest(_Format):
    model_config = ConfigDict(allow_inf_nan=False)

    name: str = Field(max_length=100)
    trained_on: str
    scores: dict[str, dict[str, float]]
    bank: tuple[Annotated[Feature, Field(max_length=64)], ...] = Field(max_length=1024)


def load_model(path: Path | str | None = None) -> Model:
    """Read and check a model file; without a path, the one that ships with the package."""
    if path is None:
        return _default_model()
    try:
        with Path(path).open("rb") as file:
            return parse_model(file.read(LARGEST_BYTES + 1))
    except OSError as error:
        raise ModelError(f"model {path}: {error.strerror}") from error
    except ModelError as error:
        raise ModelError(f"model {path}: {error}") from error


@cache
def _default_model() -> Model:
    return load_model(DEFAULT_PATH)


def parse_model(data: bytes) -> Model:
    """The model's name ends in the start of its checksum, so two models never share one."""
    try:
        parts = _unpack(data)
        if (found := _Format.model_validate_json(parts[_MANIFEST]).format) != FORMAT:
            raise ModelError(f"has format {found}, and this drawpoint reads format {FORMAT}")
        if parts.pop(_CHECKSUM).decode() != (checksum := _checksum(parts)):
            raise ModelError("is damaged: its checksum does not match")
        manifest = _Manifest.model_validate_json(parts[_MANIFEST])
        model = Model(
            name=f"{manifest.name}@{checksum[:8]}",
            context=Graph(parts[_CONTEXT]) if _CONTEXT in parts else None,
            bank=Bank(manifest.bank),
            svm=Graph(parts[_SVM]),
            region_score=Graph(parts[_REGION_SCORE]),
            trained_on=manifest.trained_on,
            scores=manifest.scores,
        )
        _check_parts_fit(model)
    except ModelError:
        raise
    except KeyError as error:
        raise ModelError(f"is not a drawpoint model: it has no {error}") from error
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise ModelError(f"has a bad manifest: {place}: {first['msg']}") from error
    except Exception as error:  # zipfile's and onnxruntime's errors share no narrower base
        raise ModelError(f"is damaged or not a drawpoint model: {error}") from error
    return model


def save_model(model: Model, path: Path) -> None:
    manifest = _Manifest(
        format=FORMAT,
        name=model.name.split("@")[0][:100],
        trained_on=model.trained_on,
        scores=model.scores,
        bank=model.bank.features,
    )
    graphs = {_CONTEXT: model.context, _SVM: model.svm, _REGION_SCORE: model.region_score}
    parts = {name: graph.onnx for name, graph in graphs.items() if graph}
    parts[_MANIFEST] = manifest.model_dump_json().encode()
    parts[_CHECKSUM] = _checksum(parts).encode()
    partial = path.with_name(path.name + ".part")
    with zipfile.ZipFile(partial, "w") as archive:
        for name, content in parts.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    partial.replace(path)


def _unpack(data: bytes) -> dict[str, bytes]:
    too_large = ModelError(f"is larger than the limit of {LARGEST_BYTES >> 20} MB")
    if len(data) > LARGEST_BYTES:
        raise too_large
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = archive.infolist()
        if sum(member.file_size for member in members) > LARGEST_BYTES:
            raise too_large
        # Only deflate can be unpacked within a bound on memory.
        if any(m.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for m in members):
            raise ModelError("is packed with something other than deflate")
        return {m.filename: archive.open(m).read(m.file_size) for m in members}


def _checksum(parts: dict[str, bytes]) -> str:
    digests = (name.encode() + hashlib.sha256(parts[name]).digest() for name in sorted(parts))
    return hashlib.sha256(b"".join(digests)).hexdigest()


def _check_parts_fit(model: Model) -> None:
    """The kernels do not check bounds, so shapes are checked here, once."""
    if max(box.channel for box in model.bank.boxes) >= (CHANNELS if model.context else 1):
        raise ModelError("has a bank that reads a channel which does not exist")
    for name, graph, takes, gives in (
        (_CONTEXT, model.context, (1, PLANES, 16, 32), (1, MAPS, 16, 32)),
        (_SVM, model.svm, (3, len(model.bank.features)), (3, 1)),
        (_REGION_SCORE, model.region_score, (3, REGION_FEATURES), (3, 1)),
    ):
        if graph:
            result = graph(np.zeros(takes, np.float32))
            if result.shape != gives or result.dtype != np.float32 or not np.isfinite(result).all():
                raise ModelError(f"has a {name} that does not give finite numbers shaped {gives}")
