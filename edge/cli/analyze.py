"""`drawpoint analyze`."""

from collections import deque
from pathlib import Path
from typing import Annotated

import typer

from edge.cli._extras import needs_extra
from edge.cli._printing import Printer
from edge.errors import ConfigError
from edge.sizing.view import View
from edge.vision.scene.methods import Methods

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
    cutouts: Annotated[
        Path | None, typer.Option(help="Folder for single fragments, sorted by colour class.")
    ] = None,
    csv: Annotated[Path | None, typer.Option(help="A CSV file, one row a picture.")] = None,
    per_fragment: Annotated[
        bool, typer.Option("--per-fragment", help="Give --csv one row a fragment instead.")
    ] = False,
    report: Annotated[Path | None, typer.Option(help="One self-contained HTML file.")] = None,
    methods: Annotated[
        Methods, typer.Option(help="How views, texture and colours are judged.")
    ] = Methods.BEST,
    jobs: Annotated[int, typer.Option(min=1, max=256, help="Pictures at a time.")] = 1,
    scheduler: Annotated[
        str | None, typer.Option(help="Work on this Dask cluster, such as tcp://host:8786.")
    ] = None,
) -> None:
    """Measure the rock in pictures. Exits with 1 if any could not be read.

    The same command resumes an interrupted run.
    """
    from edge.analysis import view_with_scale
    from edge.batch.files import Outputs, check_table_file, picture_files
    from edge.batch.run import results
    from edge.batch.tables import write_table
    from edge.batch.work import Request
    from edge.batch.workers import dask_workers, local_workers
    from edge.console.report import MAX_PICTURES, write_report
    from edge.model_file import load_model

    if per_fragment and not csv:
        raise ConfigError("--per-fragment needs --csv")
    if scheduler and jobs > 1:
        raise ConfigError("give either --jobs or --scheduler")
    for option, path in (("--csv", csv), ("--report", report)):
        if path:
            check_table_file(option, path)
    view, configured_model = _camera(config, camera)
    view = view_with_scale(view, mm_per_px)
    loaded, outputs = load_model(model or configured_model), Outputs(labels, overlay, cutouts)
    request = Request(view, loaded, methods, outputs, per_fragment, MAX_PICTURES if report else 0)
    pictures = picture_files(paths)
    outputs.prepare(pictures)
    printer = Printer(pictures, "mm" if view.scale else "px", json, keep=report is not None)
    with (
        needs_extra("cluster"),
        dask_workers(scheduler) if scheduler else local_workers(jobs) as workers,
    ):
        shown = printer.passing_on(results(pictures, request, workers))
        if csv:
            write_table(csv, shown, view, per_fragment)
        else:
            deque(shown, maxlen=0)
    if report:
        write_report(report, printer.kept)
    raise typer.Exit(int(printer.saw_unreadable))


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
