"""What the commands that read labelled folders share."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from edge.errors import DrawpointError

if TYPE_CHECKING:
    from edge.training.picture import Read

DatasetArgument = Annotated[
    Path, typer.Argument(help="A folder with images/, and label images, LabelMe or COCO files.")
]
OutOption = Annotated[Path, typer.Option(help="The model file to write.")]


def labelled_pictures(folder: Path) -> list["Read"]:
    from edge.training.dataset import open_dataset

    dataset = open_dataset(folder)
    if not dataset.labelled:
        raise DrawpointError(
            f"{folder} has no labels: expected labels/<stem>.png, a LabelMe <stem>.json for each "
            "picture, or one COCO file"
        )
    if left := dataset.unlabelled:
        print(f"Left out, without labels: {len(left)} pictures, such as {left[0]}", file=sys.stderr)
    return [picture.read for picture in dataset.labelled]


def check_writable(out: Path) -> None:
    """Before the work, not after it."""
    if out.is_dir() or not out.parent.is_dir():
        raise DrawpointError(f"--out {out} must be a file in a folder that exists")


def print_scores(columns: dict[str, dict[str, float]]) -> None:
    print(f"{'':16}" + "".join(f"{title:>12}" for title in columns))
    for name in next(iter(columns.values())):
        print(f"{name:16}" + "".join(f"{scores[name]:12.3f}" for scores in columns.values()))
