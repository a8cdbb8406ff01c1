"""Analyse picture files, and write what was asked for beside each result."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from edge.analysis import analyze, shown_name
from edge.errors import DrawpointError, ImageError
from edge.images import IMAGE_SUFFIXES
from edge.messages.summary import State, Summary
from edge.sizing.view import View
from edge.vision.model import Model

_MOST_LABELS = 65534  # 65535 marks ignored pixels in a label image


@dataclass(frozen=True)
class Outputs:
    labels: Path | None = None
    overlay: Path | None = None

    def paths(self, picture: Path) -> list[Path]:
        kinds = (self.labels, ".png"), (self.overlay, ".jpg")
        return [folder / (picture.stem + suffix) for folder, suffix in kinds if folder]

    def prepare(self, pictures: list[Path]) -> None:
        """Make the folders, unless an output would replace a picture or another output."""
        taken = {picture.resolve(): picture for picture in pictures}
        for picture in list(taken.values()):
            for path in self.paths(picture):
                if (other := taken.get(path.resolve())) is not None:
                    raise DrawpointError(
                        f"the result for {picture} would overwrite {other} or its result, "
                        f"as {path}: choose another folder, or analyse them separately"
                    )
                taken[path.resolve()] = picture
        for folder in filter(None, (self.labels, self.overlay)):
            folder.mkdir(parents=True, exist_ok=True)


def picture_files(paths: Iterable[Path]) -> list[Path]:
    """Files as given, and for each folder the pictures directly in it, by name."""
    files = []
    for path in paths:
        if not path.is_dir():
            files.append(path)
            continue
        found = [
            file
            for file in sorted(path.iterdir())
            if file.suffix.lower() in IMAGE_SUFFIXES and not file.name.startswith(".")
        ]
        if not found:
            raise DrawpointError(f"{path} holds no pictures ({', '.join(sorted(IMAGE_SUFFIXES))})")
        files += found
    return files


def analyze_file(picture: Path, view: View, model: Model, outputs: Outputs) -> Summary:
    try:
        result = analyze(picture, view=view, model=model)
    except ImageError as error:
        return Summary(state=State.NO_IMAGE, reason=str(error), file=shown_name(picture))
    if outputs.labels:
        if result.labels.max() > _MOST_LABELS:
            raise DrawpointError(f"{picture} has more fragments than a 16-bit image can label")
        encoded = cv2.imencode(".png", result.labels.astype(np.uint16))[1]
        outputs.paths(picture)[0].write_bytes(encoded.tobytes())
    if outputs.overlay:
        outputs.paths(picture)[-1].write_bytes(result.overlay_jpeg())
    return result.summary
