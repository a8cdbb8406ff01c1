"""Reference outlines as label images, LabelMe files and COCO files."""

import base64
import io
import json
import warnings
from collections.abc import Iterable
from pathlib import Path, PureWindowsPath
from typing import Any, Literal, TypeVar

import cv2
import numpy as np
import PIL.Image
from pycocotools import mask as coco_mask
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from edge.arrays import Labels, Mask
from edge.errors import DrawpointError
from edge.training.picture import IGNORE

Shape = tuple[int, int]
T = TypeVar("T", bound=BaseModel)

_LARGEST_JSON_BYTES = 512 * 2**20
# Outlines under any other name are rocks.
_NOT_ROCK = {"fines": 0, "shadow": 0, "background": 0, "ignore": IGNORE, "scale": IGNORE}


class _Json(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)


class _LabelMeShape(_Json):
    label: str
    points: list[tuple[float, float]] = Field(min_length=2)
    shape_type: Literal["polygon", "rectangle", "circle", "mask"] = "polygon"
    group_id: int | None = None
    mask: str | None = None


class _LabelMe(_Json):
    shapes: list[_LabelMeShape]
    imageHeight: int
    imageWidth: int


class _CocoImage(_Json):
    id: int | str
    file_name: str
    height: int
    width: int


class _RunLengths(_Json):
    size: tuple[int, int]
    counts: str | list[int]


class _CocoOutline(_Json):
    image_id: int | str
    category_id: int | str | None = None
    segmentation: list[list[float]] | _RunLengths = []
    iscrowd: bool = False


class _CocoCategory(_Json):
    id: int | str
    name: str


class _Coco(_Json):
    images: list[_CocoImage]
    annotations: list[_CocoOutline]
    categories: list[_CocoCategory] = []


def read_label_image(path: Path, shape: Shape) -> Labels:
    """One value or colour per rock, and 0 or black for none. A plain mask is split into pieces."""
    with PIL.Image.open(path) as file:
        _check_size(path, (file.height, file.width), shape)
        has_channels = len(file.getbands()) > 1
        values = np.asarray(file.convert("RGB") if has_channels else file, np.int32)
    ignored = np.zeros(shape, np.bool_) if has_channels else values == IGNORE
    if has_channels:
        values = values @ np.array([65536, 256, 1], np.int32)
    values = np.where(ignored, 0, values)
    distinct = np.union1d(values, [0])
    if len(distinct) == 2:
        labels = cv2.connectedComponents((values > 0).view(np.uint8), connectivity=4)[1]
    else:
        labels = np.searchsorted(distinct, values)
    if labels.max() >= IGNORE:
        raise DrawpointError(f"{path} has more than {IGNORE - 1} labels: is it a photo?")
    return np.where(ignored, IGNORE, labels).astype(np.int32)


def read_labelme(path: Path, shape: Shape) -> Labels:
    document = _read_json(path, _LabelMe, "LabelMe")
    _check_size(path, (document.imageHeight, document.imageWidth), shape)
    groups: dict[tuple[str, object], list[_LabelMeShape]] = {}
    for index, drawn in enumerate(document.shapes):
        group = (index,) if drawn.group_id is None else drawn.group_id
        groups.setdefault((drawn.label, group), []).append(drawn)
    return _paint(
        shape,
        (
            (name, np.logical_or.reduce([_labelme_mask(part, shape) for part in parts]))
            for (name, _), parts in groups.items()
        ),
    )


def write_labelme(path: Path, image_path: str, labels: Labels, labeller: str) -> None:
    """Polygons that LabelMe opens for correction, flagged as model-labelled."""
    shapes = []
    for label in np.unique(labels[labels > 0]):
        mask = (labels == label).view(np.uint8)
        contours = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        points = cv2.approxPolyDP(max(contours, key=cv2.contourArea), 1.0, closed=True)
        if len(points) >= 3:
            shape = {"label": "rock", "points": points.reshape(-1, 2).tolist(), "flags": {}}
            note = f"model-labelled by {labeller}"
            shapes.append(shape | {"group_id": None, "shape_type": "polygon", "description": note})
    document = {
        "version": "5.5.0",
        "flags": {"model-labelled": True},
        "shapes": shapes,
        "imagePath": image_path,
        "imageData": None,
        "imageHeight": labels.shape[0],
        "imageWidth": labels.shape[1],
    }
    partial = path.with_name(f".{path.name}.part")
    partial.write_text(json.dumps(document))
    partial.replace(path)


class CocoFile:
    def __init__(self, path: Path) -> None:
        document = _read_json(path, _Coco, "COCO")
        self.path = path
        self._images = {PureWindowsPath(i.file_name).name.lower(): i for i in document.images}
        if len(self._images) < len(document.images):
            raise DrawpointError(f"{path} lists two pictures with the same file name")
        self._names = {category.id: category.name for category in document.categories}
        self._outlines: dict[str, list[_CocoOutline]] = {}
        for outline in document.annotations:
            self._outlines.setdefault(str(outline.image_id), []).append(outline)

    def __contains__(self, file_name: str) -> bool:
        return file_name.lower() in self._images

    def labels(self, file_name: str, shape: Shape) -> Labels:
        image = self._images[file_name.lower()]
        _check_size(self.path, (image.height, image.width), shape)
        outlines = self._outlines.get(str(image.id), [])
        return _paint(shape, ((self._name(o), self._mask(o, shape)) for o in outlines))

    def _name(self, outline: _CocoOutline) -> str:
        return "ignore" if outline.iscrowd else self._names.get(outline.category_id or 0, "rock")

    def _mask(self, outline: _CocoOutline, shape: Shape) -> Mask:
        drawn = outline.segmentation
        if isinstance(drawn, _RunLengths):
            _check_size(self.path, drawn.size, shape)
            runs: Any = drawn.model_dump()
            if isinstance(drawn.counts, list):
                runs = coco_mask.frPyObjects(runs, *shape)
            # pycocotools calls NumPy in a way that NumPy 2 warns of.
            with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
                return np.asarray(coco_mask.decode(runs) > 0)
        if not drawn or any(len(polygon) < 6 or len(polygon) % 2 for polygon in drawn):
            raise DrawpointError(f"{self.path}: an annotation has no outline; boxes are not enough")
        # COCO puts the centre of the first pixel at 0.5.
        return _polygons([np.reshape(polygon, (-1, 2)) - 0.5 for polygon in drawn], shape)


def _read_json(path: Path, model: type[T], kind: str) -> T:
    if path.stat().st_size > _LARGEST_JSON_BYTES:
        raise DrawpointError(f"{path} is over the limit of {_LARGEST_JSON_BYTES >> 20} MB")
    try:
        return model.model_validate(json.loads(path.read_bytes()))
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise DrawpointError(
            f"{path} is not a usable {kind} file: {place}: {first['msg']}"
        ) from None
    except (ValueError, RecursionError) as error:
        raise DrawpointError(f"{path} is not JSON: {error}") from None


def _check_size(path: Path, found: Shape, expected: Shape) -> None:
    if found != expected:
        raise DrawpointError(
            f"{path} is for a picture of {found[1]} x {found[0]} px, "
            f"but the picture is {expected[1]} x {expected[0]}"
        )


def _polygons(polygons: list[np.ndarray], shape: Shape) -> Mask:
    canvas = np.zeros(shape, np.uint8)
    for polygon in polygons:
        cv2.fillPoly(canvas, [polygon.clip(-1e5, 1e5).round().astype(np.int32)], (1,))
    return canvas.view(np.bool_)


def _labelme_mask(drawn: _LabelMeShape, shape: Shape) -> Mask:
    points = np.array(drawn.points)
    (left, top), (right, bottom) = points.min(0), points.max(0)
    if drawn.shape_type == "mask":  # what LabelMe's own SAM tool saves: a PNG and its corners
        with PIL.Image.open(io.BytesIO(base64.b64decode(drawn.mask or ""))) as part:
            canvas = PIL.Image.new("L", shape[::-1])
            canvas.paste(part.convert("L"), (int(left), int(top)))
        return np.asarray(canvas) > 0
    if drawn.shape_type == "circle":
        around = np.linspace(0, 2 * np.pi, 64)
        radius = np.linalg.norm(points[1] - points[0])
        points = points[0] + radius * np.column_stack([np.cos(around), np.sin(around)])
    elif drawn.shape_type == "rectangle":
        points = np.array([(left, top), (right, top), (right, bottom), (left, bottom)])
    return _polygons([points], shape)


def _paint(shape: Shape, outlines: Iterable[tuple[str, Mask]]) -> Labels:
    """Where outlines overlap the smaller wins, as a small rock lies on a large one."""
    labels = np.zeros(shape[0] * shape[1], np.int32)
    pixels = [(name, np.flatnonzero(mask)) for name, mask in outlines]
    for number, (name, places) in enumerate(sorted(pixels, key=lambda p: -len(p[1])), 1):
        labels[places] = _NOT_ROCK.get(name.strip("_ ").lower(), number)
    return labels.reshape(shape)
