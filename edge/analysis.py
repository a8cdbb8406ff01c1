"""One frame to one summary. The command line, the service and the library all call this."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from pydantic import ValidationError

from edge.arrays import Image, Labels, Mask
from edge.cutouts import Cutout, cut_out
from edge.errors import ConfigError, ImageError
from edge.images import MAX_PIXELS, decode_image, read_image, shown_name
from edge.messages.summary import State, Summary
from edge.model_file import load_model
from edge.overlay import overlay_jpeg
from edge.scene_file import load_scene_model
from edge.sizing.classes import class_table
from edge.sizing.fragments import Fragments
from edge.sizing.geometry import ScaleUncertain, region_mask
from edge.sizing.measure import measure
from edge.sizing.view import View
from edge.vision.model import Model
from edge.vision.outline import StageDone, outline
from edge.vision.scene.boulders import with_boulders
from edge.vision.scene.colours import Colours, Palette, colour_classes, six_numbers
from edge.vision.scene.glance import Glance
from edge.vision.scene.methods import Methods
from edge.vision.scene.texture import solid_ground, with_fringe
from edge.vision.scene.verdict import Clearance, Refusal, judge, second_opinion


@dataclass(frozen=True)
class Analysis:
    summary: Summary
    image: Image
    labels: Labels
    fragments: Fragments
    colours: Colours

    @classmethod
    def without_outlines(cls, summary: Summary, image: Image) -> "Analysis":
        labels = np.zeros(image.shape[:2], np.int32)
        return cls(summary, image, labels, Fragments.none(), Colours.none())

    @classmethod
    def refused(cls, refusal: Refusal, image: Image) -> "Analysis":
        summary = Summary(
            state=refusal.state, reason=refusal.reason, fines_share=refusal.fines_share
        )
        return cls.without_outlines(summary, image)

    @property
    def palette(self) -> Palette | None:
        """Pass it on with the camera's next picture, and the colour classes keep their numbers."""
        return self.colours.palette

    def overlay_jpeg(self, width_px: int | None = None) -> bytes:
        """The picture with its outlines coloured by size, at most `width_px` wide."""
        return overlay_jpeg(self.image, self.labels, self.fragments, self.summary, width_px)

    def cutouts(self) -> Iterator[Cutout]:
        """Each fragment that has a colour class, as a picture of its own."""
        return cut_out(self.image, self.labels, self.fragments.label, self.colours.classes)


@dataclass(frozen=True)
class Usable:
    """A frame that is worth outlining."""

    image: Image
    view: View
    region: Mask
    glance: Glance
    clearance: Clearance
    hidden: Mask | None
    """Pixels where something stands before the pile."""


def analyze(
    picture: Image | bytes | Path | str,
    *,
    mm_per_px: float | None = None,
    view: View | None = None,
    model: Model | None = None,
    methods: Methods | str = Methods.BEST,
    palette: Palette | None = None,
    done: StageDone = lambda stage: None,
) -> Analysis:
    """Outline and size the rock in a file, a file's bytes, or a BGR or grey array of uint8.

    Give `mm_per_px`, or a `view` with a camera's scale and region; with neither, sizes are in
    pixels. An unusable frame gets a state that says why, and no outlines. `methods` is "best",
    "published" or "rules". `palette` is that of the camera's last analysis. `done` is called with
    the name of each finished stage. Raises ImageError for an unreadable picture and ConfigError
    for an impossible scale.
    """
    if methods not in list(Methods):
        raise ConfigError(f"methods must be one of {', '.join(Methods)}, not {methods!r}")
    view = view_with_scale(view, mm_per_px)
    model = model or load_model()
    started = time.monotonic()
    image = pixels(picture)
    done("decode")
    frame = check_frame(image, view, Methods(methods))
    done("scene checks")
    if isinstance(frame, Refusal):
        result = Analysis.refused(frame, image)
    else:
        result = measure_frame(frame, model, Methods(methods), palette, done)
    stamp = {
        "file": shown_name(Path(picture).name) if isinstance(picture, Path | str) else None,
        "model": model.name,
        "elapsed_s": round(time.monotonic() - started, 3),
    }
    colours = replace(result.colours, palette=result.palette or palette)
    return replace(result, summary=result.summary.model_copy(update=stamp), colours=colours)


def check_frame(image: Image, view: View, methods: Methods = Methods.BEST) -> Usable | Refusal:
    """The quick first half of `analyze`."""
    try:
        region = region_mask(view, image.shape)
    except ScaleUncertain as error:
        return Refusal(State.SCALE_UNCERTAIN, str(error))
    glance = Glance.of(image, region)
    verdict = judge(glance, load_scene_model(), methods)
    if isinstance(verdict, Refusal):
        return verdict
    hidden = None if verdict.hidden is None else glance.in_frame(verdict.hidden, image.shape)
    return Usable(image, view, region, glance, verdict, hidden)


def measure_frame(
    frame: Usable,
    model: Model,
    methods: Methods = Methods.BEST,
    palette: Palette | None = None,
    done: StageDone = lambda stage: None,
) -> Analysis:
    """The second half of `analyze`."""
    image, texture, by_rule = frame.image, load_scene_model().texture, methods == Methods.RULES
    labels = outline(image, model, done)
    solid = None
    if not frame.clearance.is_fines:
        labels = with_boulders(image, labels, frame.region, partial(outline, model=model))
        chances = partial(texture.solid_chances, by_rule=by_rule)
        solid = solid_ground(image, labels, frame.region, chances)
    if frame.clearance.hidden is not None:
        solid = with_fringe(solid, frame.clearance.hidden, frame.glance, image.shape)
    texture_class = texture.pile_class(frame.glance, by_rule)
    done("pattern spectra")
    measured = measure(image, labels, frame.view, frame.hidden, solid)
    done("sizes")
    if refusal := second_opinion(measured.summary, measured.unsized_share, frame.clearance):
        return Analysis.refused(refusal, image)
    labels, fragments = measured.labels, measured.fragments
    numbers = six_numbers(image, labels, fragments.label)
    colours = colour_classes(numbers, fragments.area_px, palette, by_rule)
    classes = class_table(fragments, colours, frame.view.correction)
    done("colour classes")
    extras = {"texture_class": texture_class, "colour_classes": classes}
    return Analysis(measured.summary.model_copy(update=extras), image, labels, fragments, colours)


def view_with_scale(view: View | None, mm_per_px: float | None) -> View:
    if mm_per_px is None:
        return view or View()
    if view is not None:
        raise ConfigError("give either mm_per_px or a camera's view, which has its own scale")
    try:
        return View.model_validate({"scale": {"mm_per_px": mm_per_px}})
    except ValidationError as error:
        raise ConfigError(f"mm_per_px {mm_per_px}: {error.errors()[0]['msg']}") from None


def pixels(picture: Image | bytes | Path | str) -> Image:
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
