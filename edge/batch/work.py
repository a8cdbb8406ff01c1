"""The work on one picture. It touches no file, so it can run on any machine."""

from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import cv2
import numpy as np
from pydantic import BaseModel, ConfigDict

from edge.analysis import Analysis, analyze
from edge.batch.files import Outputs
from edge.errors import DrawpointError, ImageError
from edge.images import shown_name
from edge.messages.summary import State, Summary
from edge.sizing.passing import correct
from edge.sizing.view import View
from edge.vision.model import Model
from edge.vision.scene.colours import Palette
from edge.vision.scene.methods import Methods
from edge.vision.tiles import THREADS

_RELEASE = version("drawpoint-edge")
_MOST_LABELS = 65534  # 65535 marks ignored pixels in a label image
_THUMBNAIL_WIDTH_PX = 900

FragmentRow = dict[str, bool | int | float]


@dataclass(frozen=True)
class Request:
    """What is asked for every picture of a run."""

    view: View
    model: Model
    methods: Methods
    outputs: Outputs
    fragment_rows: bool
    thumbnails: int
    """How many pictures, from the first, get one."""
    release: str = _RELEASE


@dataclass(frozen=True)
class Task:
    picture: Path
    palette: Palette | None
    thumbnail: bool


class Result(BaseModel):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    summary: Summary
    palette: Palette | None = None
    fragments: list[FragmentRow] = []
    thumbnail_jpeg: bytes | None = None


Done = tuple[Result, dict[Path, bytes]]
"""With the files to write."""


def unreadable(picture: Path, error: ImageError) -> Done:
    summary = Summary(state=State.NO_IMAGE, reason=str(error), file=shown_name(picture.name))
    return Result(summary=summary), {}


def work(request: Request, task: Task, content: bytes, threads: int | None) -> Done:
    if request.release != _RELEASE:
        raise DrawpointError(f"a worker has drawpoint {_RELEASE}, and needs {request.release}")
    if threads:
        THREADS.set(threads)
    try:
        found = analyze(
            content,
            view=request.view,
            model=request.model,
            methods=request.methods,
            palette=task.palette,
        )
    except ImageError as error:
        return unreadable(task.picture, error)
    result = Result(
        summary=found.summary.model_copy(update={"file": shown_name(task.picture.name)}),
        palette=found.palette,
        fragments=_fragment_rows(found, request.view) if request.fragment_rows else [],
        thumbnail_jpeg=found.overlay_jpeg(_THUMBNAIL_WIDTH_PX) if task.thumbnail else None,
    )
    return result, _files(found, task.picture, request.outputs)


def _files(found: Analysis, picture: Path, outputs: Outputs) -> dict[Path, bytes]:
    files = {}
    if path := outputs.label_file(picture):
        if found.labels.max() > _MOST_LABELS:
            raise DrawpointError(f"{picture} has more fragments than a 16-bit image can label")
        files[path] = cv2.imencode(".png", found.labels.astype(np.uint16))[1].tobytes()
    if path := outputs.overlay_file(picture):
        files[path] = found.overlay_jpeg()
    for cutout in found.cutouts() if outputs.cutouts else ():
        if path := outputs.cutout_file(picture, cutout.colour_class, cutout.label):
            files[path] = cutout.png()
    return files


def _fragment_rows(found: Analysis, view: View) -> list[FragmentRow]:
    fragments = found.fragments
    columns = {
        "label": fragments.label,
        "x_px": fragments.centre_px[:, 0].round(1),
        "y_px": fragments.centre_px[:, 1].round(1),
        "size_px": fragments.size_px.round(1),
        "area_px": fragments.area_px.astype(np.intp),
        "cut": fragments.cut,
        "colour_class": found.colours.classes,
    }
    if fragments.size_mm is not None and fragments.area_mm2 is not None:
        size_mm = correct(fragments.size_mm, view.correction)
        columns |= {"size_mm": size_mm.round(1), "area_mm2": fragments.area_mm2.round(1)}
    rows = zip(*(column.tolist() for column in columns.values()), strict=True)
    return [dict(zip(columns, row, strict=True)) for row in rows]
