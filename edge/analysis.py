"""One frame to one summary. The command line, the service and the library all call this."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from edge.arrays import Image, Labels
from edge.errors import ConfigError, ImageError
from edge.images import MAX_PIXELS, decode_image, read_image
from edge.messages.summary import Summary
from edge.model_file import load_model
from edge.overlay import overlay_jpeg
from edge.sizing.fragments import Fragments
from edge.sizing.measure import measure
from edge.sizing.view import View
from edge.vision.model import Model
from edge.vision.outline import StageDone, outline


@dataclass(frozen=True)
class Analysis:
    summary: Summary
    image: Image
    labels: Labels
    fragments: Fragments

    def overlay_jpeg(self, width_px: int | None = None) -> bytes:
        """The picture with its outlines coloured by size, at most `width_px` wide."""
        return overlay_jpeg(self.image, self.labels, self.fragments, self.summary, width_px)


def analyze(
    picture: Image | bytes | Path | str,
    *,
    mm_per_px: float | None = None,
    view: View | None = None,
    model: Model | None = None,
    done: StageDone = lambda stage: None,
) -> Analysis:
    """Outline and size the rock in a file, a file's bytes, or a BGR or grey array of uint8.

    Give `mm_per_px`, or a `view` with a camera's scale and region; with neither, sizes are in
    pixels. `done` is called with the name of each finished stage. Raises ImageError for an
    unreadable picture and ConfigError for an impossible scale.
    """
    view = view_with_scale(view, mm_per_px)
    model = model or load_model()
    started = time.monotonic()
    image = _pixels(picture)
    done("decode")
    measured = measure(image, outline(image, model, done), view)
    done("sizes")
    stamp = {
        "file": shown_name(picture) if isinstance(picture, Path | str) else None,
        "model": model.name,
        "elapsed_s": round(time.monotonic() - started, 3),
    }
    summary = measured.summary.model_copy(update=stamp)
    return Analysis(summary, image, measured.labels, measured.fragments)


def shown_name(path: Path | str) -> str:
    """A file's name as valid text, whatever bytes it holds."""
    return os.fsencode(Path(path).name).decode(errors="backslashreplace")


def view_with_scale(view: View | None, mm_per_px: float | None) -> View:
    if mm_per_px is None:
        return view or View()
    if view is not None:
        raise ConfigError("give either mm_per_px or a camera's view, which has its own scale")
    try:
        return View.model_validate({"scale": {"mm_per_px": mm_per_px}})
    except ValidationError as error:
        raise ConfigError(f"mm_per_px {mm_per_px}: {error.errors()[0]['msg']}") from None


def _pixels(picture: Image | bytes | Path | str) -> Image:
    if isinstance(picture, bytes):
        return decode_image(picture)
    if not isinstance(picture, np.ndarray):
        return read_image(picture)
    image = np.dstack([picture] * 3) if picture.ndim == 2 else picture
    if image.shape[2:] != (3,) or image.dtype != np.uint8 or not 0 < image.size <= 3 * MAX_PIXELS:
        raise ImageError(
            f"expected a BGR or grey array of uint8 with at most {MAX_PIXELS // 10**6} megapixels, "
            f"got {picture.dtype} shaped {picture.shape}"
        )
    return np.ascontiguousarray(image)
