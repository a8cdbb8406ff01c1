"""`drawpoint evaluate`."""

from functools import partial
from json import dumps
from pathlib import Path
from typing import Annotated

import typer

from edge.cli._datasets import DatasetArgument, labelled_pictures, print_scores
from edge.cli._extras import needs_extra
from edge.cli._progress import progress_bar

app = typer.Typer()


@app.command("evaluate")
def evaluate(
    dataset: DatasetArgument,
    model: Annotated[
        Path | None, typer.Option(help="A model file, in place of the built-in one.")
    ] = None,
    underground: Annotated[
        bool, typer.Option("--underground", help="Make the pictures grey, dim, dusty and noisy.")
    ] = False,
    json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
) -> None:
    """Score a model's outlines against a labelled folder."""
    from edge.model_file import load_model

    with needs_extra("train"):
        from edge.training import augment, recipes

    loaded, pictures = load_model(model), labelled_pictures(dataset)
    if underground:
        pictures = [partial(augment.underground, read, seed) for seed, read in enumerate(pictures)]
    with progress_bar() as bar:
        scores = recipes.evaluate(loaded, pictures, bar.track)
    if json:
        print(dumps({"model": loaded.name, "images": len(pictures)} | scores))
    else:
        print(f"{loaded.name}, trained on {loaded.trained_on}\nOn {len(pictures)} pictures:")
        print_scores({"score": scores})
