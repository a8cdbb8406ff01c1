"""`drawpoint scene fit`."""

from typing import Annotated

import typer

from edge.cli._datasets import DatasetArgument, OutOption, check_writable, labelled_pictures
from edge.cli._extras import needs_extra
from edge.cli._progress import progress_bar

app = typer.Typer(help="The model that tells usable frames from the others.", no_args_is_help=True)


@app.command("fit")
def fit(
    dataset: DatasetArgument,
    out: OutOption,
    frames: Annotated[int, typer.Option(min=100, help="Frames to draw and fit on.")] = 15_000,
) -> None:
    """Rebuild edge/models/scene.npz from labelled photos of rock. Takes minutes."""
    from edge.scene_file import save_scene_model

    with needs_extra("train"):
        from edge.training.scene.recipe import fit_scene_model

    check_writable(out)
    photos = [read() for read in labelled_pictures(dataset)]
    with progress_bar() as bar:
        model = fit_scene_model(
            photos, frames, lambda steps, name: bar.track(steps, description=name)
        )
    save_scene_model(model, out)
    print(f"Wrote {out}, {out.stat().st_size / 1000:.0f} kB")
