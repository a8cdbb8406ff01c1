"""`drawpoint analyze`."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from edge.errors import ConfigError
from edge.messages.summary import State, Summary
from edge.sizing.view import View

app = typer.Typer()


@app.command("analyze")
def analyze(
    paths: Annotated[list[Path], typer.Argument(help="Pictures, or folders of them.")],
    mm_per_px: Annotated[
        float | None, typer.Option(help="The scale. Without one, sizes are in pixels.")
    ] = None,
    config: Annotated[
        Path | None, typer.Option(help="Take the scale and region from this config.")
    ] = None,
    camera: Annotated[str | None, typer.Option(help="The camera in --config.")] = None,
    model: Annotated[Path | None, typer.Option(help="A model from `drawpoint train`.")] = None,
    json: Annotated[bool, typer.Option("--json", help="One JSON summary a line.")] = False,
    labels: Annotated[
        Path | None, typer.Option(help="Folder for 16-bit label images, <stem>.png.")
    ] = None,
    overlay: Annotated[
        Path | None, typer.Option(help="Folder for pictures with outlines, <stem>.jpg.")
    ] = None,
) -> None:
    """Measure the rock in pictures. Exits with 1 if any could not be read."""
    from edge.analysis import view_with_scale
    from edge.batch import Outputs, analyze_file, picture_files
    from edge.cli._progress import progress_bar
    from edge.model_file import load_model

    view, configured_model = _camera(config, camera)
    view = view_with_scale(view, mm_per_px)
    loaded = load_model(model or configured_model)
    pictures, outputs = picture_files(paths), Outputs(labels, overlay)
    outputs.prepare(pictures)
    name_width = min(max(len(picture.name) for picture in pictures), 40)
    if not json:
        print(_heading(name_width, "mm" if view.scale else "px"))
    unreadable = False
    # On a terminal the rows themselves show the progress.
    with progress_bar(not sys.stdout.isatty()) as bar:
        for picture in bar.track(pictures, description="Analysing"):
            summary = analyze_file(picture, view, loaded, outputs)
            unreadable |= summary.state == State.NO_IMAGE
            print(summary.to_json() if json else _row(name_width, summary), flush=True)
    raise typer.Exit(int(unreadable))


def _camera(config: Path | None, camera: str | None) -> tuple[View | None, Path | None]:
    if config is None:
        if camera is not None:
            raise ConfigError("--camera needs --config")
        return None, None
    from edge.config.loading import load_config

    settings = load_config(config)
    if camera is None and len(settings.cameras) == 1:
        [camera] = settings.cameras
    if camera not in settings.cameras:
        raise ConfigError(
            f"--camera must be one of those in {config}: {', '.join(settings.cameras)}"
        )
    return settings.cameras[camera], settings.model


_SIZES = ("p10", "p50", "p80", "top")


def _heading(name_width: int, unit: str) -> str:
    sizes = "".join(f"{name.capitalize() + ' ' + unit:>9}" for name in _SIZES)
    return f"{'File':{name_width}}  Fragments{sizes}  Fines"


def _row(name_width: int, summary: Summary) -> str:
    name = "".join(c if c.isprintable() else "?" for c in summary.file or "").ljust(name_width)
    sizes = summary.size_mm or summary.size_px
    if sizes is None:
        return f"{name}  {summary.state}: {summary.reason}"
    guessed = summary.extrapolated or []
    cells = "".join(f"{'~' * (key in guessed) + f'{getattr(sizes, key):g}':>9}" for key in _SIZES)
    return f"{name}  {summary.fragments:9}{cells}  {summary.fines_share:5.0%}"
