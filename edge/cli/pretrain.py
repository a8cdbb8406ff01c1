"""`drawpoint pretrain`."""

from dataclasses import replace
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


@app.command("pretrain")
def pretrain(
    dataset: DatasetArgument,
    out: OutOption,
    score_on: Annotated[Path, typer.Option(help="Other labelled pictures, only for the scores.")],
    checkpoint: Annotated[Path, typer.Option(help="A run resumes from here.")] = Path("context.pt"),
    steps: Annotated[int, typer.Option(min=1, help="Training steps of the context net.")] = 14_000,
) -> None:
    """Train a whole model, context net included, as the built-in one was. Can take hours."""
    from edge.model_file import save_model

    with needs_extra("pretrain"):
        from edge.training.mixture import Mixture
        from edge.training.pretrain.export import float_graph, int8_graph
        from edge.training.pretrain.fit import fit_context, trained_net
        from edge.training.recipes import default_model, evaluate

    check_writable(out)
    photos, held = [read() for read in labelled_pictures(dataset)], labelled_pictures(score_on)
    with progress_bar() as bar:
        task = bar.add_task("Context net", total=steps)
        for step, loss in fit_context(Mixture(photos), checkpoint, steps):
            bar.update(task, completed=step, description=f"Context net, loss {loss:.2f}")
        context = int8_graph(float_graph(trained_net(checkpoint)), Mixture(photos))
        model = default_model(context, photos, bar.track)
        scores = evaluate(model, held, bar.track)
    name, held_name = ("/".join(folder.resolve().parts[-2:]) for folder in (dataset, score_on))
    origin = f"{len(photos)} pictures of {name}, collages of them and simulated piles"
    save_model(replace(model, name=out.stem, trained_on=origin, scores={held_name: scores}), out)
    print_scores({"score": scores})
