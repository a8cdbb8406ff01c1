"""`drawpoint train`."""

from dataclasses import replace
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from edge.cli._datasets import (
    DatasetArgument,
    OutOption,
    check_writable,
    labelled_pictures,
    print_scores,
)
from edge.cli._extras import needs_extra
from edge.cli._progress import progress_bar

app = typer.Typer()


class Recipe(StrEnum):
    REFIT = "refit"
    PAPER = "paper"


@app.command("train")
def train(
    dataset: DatasetArgument,
    out: OutOption,
    model: Annotated[
        Path | None, typer.Option(help="The model to start from, in place of the built-in one.")
    ] = None,
    recipe: Annotated[
        Recipe, typer.Option(help="`paper` is the published method, without the context net.")
    ] = Recipe.REFIT,
) -> None:
    """Fit the SVM and the region score to a site's pictures, and compare old with new."""
    from edge.model_file import load_model, save_model

    with needs_extra("train"):
        from edge.training.paper.recipe import paper_model
        from edge.training.recipes import evaluate, hold_out, refit

    check_writable(out)
    old = load_model(model)
    fitted, held = hold_out(labelled_pictures(dataset))
    with progress_bar() as bar:
        before = evaluate(old, held, bar.track)
        if recipe == Recipe.PAPER:
            new, how = paper_model(fitted, bar.track), "by the paper's recipe"
        else:
            new, how = refit(old, fitted, bar.track), f"starting from {old.name}"
        new = replace(new, name=out.stem)
        after = evaluate(new, held, bar.track)
    origin = f"{len(fitted)} pictures of {dataset.resolve().name}, {how}"
    save_model(replace(new, trained_on=origin, scores={"held out": after}), out)
    print(f"Fitted on {len(fitted)} pictures, and scored on {len(held)} others:")
    print_scores({"old": before, "new": after})
    print(f"Wrote {out}.")
    if after["area_f1"] <= before["area_f1"]:
        print("The new model is no better. Keep the old one, or label more pictures.")
