"""A folder of labelled pictures, read one at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from edge.arrays import Labels
from edge.batch.files import picture_files
from edge.errors import DrawpointError, ImageError
from edge.images import read_image
from edge.training.outline_files import CocoFile, Shape, read_label_image, read_labelme
from edge.training.picture import Picture

_LABEL_SUFFIXES = (".png", ".tif", ".tiff")


@dataclass(frozen=True)
class Labelled:
    path: Path
    read_labels: Callable[[Shape], Labels]

    def read(self) -> Picture:
        try:
            image = read_image(self.path)
            return Picture(self.path.stem, image, self.read_labels(image.shape[:2]))
        except (ImageError, OSError, ValueError) as error:
            raise DrawpointError(f"{self.path} or its labels: {error}") from None


@dataclass(frozen=True)
class Dataset:
    labelled: list[Labelled]
    unlabelled: list[Path]


def _images_folder(folder: Path) -> Path:
    """`folder/images`, or the folder itself if it has none."""
    if not folder.is_dir():
        raise DrawpointError(f"{folder} is not a folder")
    return _subfolder(folder, "images") or folder


def open_dataset(folder: Path) -> Dataset:
    """Pair each picture with labels/<stem>.png, a LabelMe <stem>.json, or a COCO file's entry."""
    pictures = picture_files([_images_folder(folder)])
    stems = {picture.stem.lower() for picture in pictures}
    if len(stems) < len(pictures):
        raise DrawpointError(f"{folder} has pictures whose names differ only in suffix or case")
    labels = _subfolder(folder, "labels")
    places = {labels, folder, _images_folder(folder), _subfolder(folder, "annotations")}
    files = sorted(f for place in places if place for f in place.iterdir() if f.name[0] != ".")
    own: dict[str, list[Callable[[Shape], Labels]]] = {stem: [] for stem in stems}
    for file in files:
        stem, suffix = file.stem.lower(), file.suffix.lower()
        if stem in stems and suffix == ".json":
            own[stem].append(partial(read_labelme, file))
        elif stem in stems and suffix in _LABEL_SUFFIXES and file.parent == labels:
            own[stem].append(partial(read_label_image, file))
        elif suffix == ".json" and b'"annotations"' in file.read_bytes():
            coco = CocoFile(file)
            for picture in pictures:
                if picture.name in coco:
                    own[picture.stem.lower()].append(partial(coco.labels, picture.name))
    readers = {picture: own[picture.stem.lower()] for picture in pictures}
    for picture, found in readers.items():
        if len(found) > 1:
            raise DrawpointError(f"{picture} is labelled in {len(found)} files: keep one")
    return Dataset(
        [Labelled(picture, found[0]) for picture, found in readers.items() if found],
        [picture for picture, found in readers.items() if not found],
    )


def _subfolder(folder: Path, name: str) -> Path | None:
    return next((f for f in folder.iterdir() if f.name.lower() == name and f.is_dir()), None)
