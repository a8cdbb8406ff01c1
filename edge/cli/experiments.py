"""`drawpoint experiments`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from edge.cli._datasets import DatasetArgument, labelled_pictures
from edge.cli._extras import needs_extra
from edge.cli._progress import progress_bar

app = typer.Typer()


@app.command("experiments")
def experiments(
    dataset: DatasetArgument,
    out: Annotated[Path, typer.Option(help="Folder for results.json and plots.png.")],
    score_on: Annotated[
        Path | None, typer.Option(help="Other labelled pictures. Default: DATASET's last fifth.")
    ] = None,
    model: Annotated[
        Path | None, typer.Option(help="The model to compare, in place of the built-in one.")
    ] = None,
) -> None:
    """Repeat the experiments of the compressed Haar paper, and score a model by its measures."""
    from edge.model_file import load_model

    with needs_extra("train"):
        from edge.training.paper.experiments import run
        from edge.training.paper.plots import draw
        from edge.training.recipes import hold_out

    compared, pictures = load_model(model), labelled_pictures(dataset)
    fitted, scored = (pictures, labelled_pictures(score_on)) if score_on else hold_out(pictures)
    out.mkdir(parents=True, exist_ok=True)
    with progress_bar() as bar:
        results = run(fitted, scored, compared, bar.track)
    (out / "results.json").write_text(json.dumps(results, indent=1))
    draw(results, out / "plots.png")
    for name, key in (("The paper's recipe", "recipe"), (compared.name, "model")):
        print(f"{name}: balanced accuracy {results[key][0]['accuracy']:.1%}")
    print(f"Wrote results.json and plots.png in {out}.")
