"""The picture files to read, and where their results go."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from edge.errors import DrawpointError
from edge.images import IMAGE_SUFFIXES


@dataclass(frozen=True)
class Outputs:
    """Folders. None means that the result is not wanted."""

    labels: Path | None = None
    overlay: Path | None = None
    cutouts: Path | None = None

    def label_file(self, picture: Path) -> Path | None:
        return self.labels and self.labels / f"{picture.stem}.png"

    def overlay_file(self, picture: Path) -> Path | None:
        return self.overlay and self.overlay / f"{picture.stem}.jpg"

    def cutout_file(self, picture: Path, colour_class: int, label: int) -> Path | None:
        return self.cutouts and self.cutouts / f"class-{colour_class}/{picture.stem}-{label}.png"

    def prepare(self, pictures: list[Path]) -> None:
        """Make the folders, unless an output would replace a picture or another output."""
        taken = {picture.resolve(): picture for picture in pictures}
        for picture in list(taken.values()):
            cutout = self.cutout_file(picture, 0, 0)
            for path in filter(
                None, (self.label_file(picture), self.overlay_file(picture), cutout)
            ):
                if (other := taken.get(path.resolve())) is not None:
                    raise DrawpointError(
                        f"the result for {picture} would overwrite {other} or its result, "
                        f"as {path}: choose another folder, or analyse them separately"
                    )
                taken[path.resolve()] = picture
        for folder in filter(None, (self.labels, self.overlay, self.cutouts)):
            folder.mkdir(parents=True, exist_ok=True)


def write_files(files: Mapping[Path, bytes]) -> None:
    for path, content in files.items():
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content)


def check_table_file(option: str, path: Path) -> None:
    """Fail before the work, above all on `--csv *.jpg`."""
    if path.suffix.lower() in IMAGE_SUFFIXES or path.is_dir():
        raise DrawpointError(f"{option} takes the name of a file to write, not {path}")
    path.parent.mkdir(parents=True, exist_ok=True)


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
