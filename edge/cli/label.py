"""`drawpoint label`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from edge.cli._extras import needs_extra
from edge.cli._progress import progress_bar
from edge.errors import ImageError

app = typer.Typer()


@app.command("label")
def label(
    folder: Annotated[Path, typer.Argument(help="A folder of pictures, or one with images/.")],
    points_per_side: Annotated[
        int, typer.Option(min=1, max=128, help="More points find more small rocks, and cost more.")
    ] = 33,
    sam: Annotated[
        str, typer.Option(help="A SAM 2 model: its name on Hugging Face, or its folder.")
    ] = "facebook/sam2.1-hiera-tiny",
) -> None:
    """Propose outlines with SAM, as a LabelMe file beside each picture that has no labels yet."""
    from edge.images import read_image

    with needs_extra("sam"):
        from edge.training.dataset import open_dataset
        from edge.training.outline_files import write_labelme
        from edge.training.sam import Sam

    dataset = open_dataset(folder)
    print(f"{len(dataset.unlabelled)} pictures to label; {len(dataset.labelled)} have labels.")
    if not dataset.unlabelled:
        return
    labeller = Sam(sam)
    unreadable = False
    with progress_bar(not sys.stdout.isatty()) as bar:
        for picture in bar.track(dataset.unlabelled, description="Labelling"):
            try:
                labels = labeller.outline(read_image(picture), points_per_side)
            except ImageError as error:
                print(f"{picture}: {error}", file=sys.stderr)
                unreadable = True
                continue
            write_labelme(picture.with_suffix(".json"), picture.name, labels, Path(sam).name)
            print(f"{picture.with_suffix('.json')}: {labels.max()} model-labelled outlines")
    raise typer.Exit(int(unreadable))
