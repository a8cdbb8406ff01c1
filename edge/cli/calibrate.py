"""`drawpoint calibrate`: config blocks go to standard output, remarks to standard error."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from edge.errors import ConfigError

app = typer.Typer(help="Find a camera's scale, or correct it to sieves.", no_args_is_help=True)


class Paper(StrEnum):
    A4 = "a4"
    A3 = "a3"
    A2 = "a2"


_PAPER_MM = {Paper.A4: (210, 297), Paper.A3: (297, 420), Paper.A2: (420, 594)}


@app.command("scale")
def scale(
    picture: Annotated[Path, typer.Argument(help="The camera's picture, with the objects in it.")],
    ball_mm: Annotated[
        float | None, typer.Option(min=1, max=5000, help="Diameter of the balls.")
    ] = None,
    marker_mm: Annotated[
        float | None, typer.Option(min=1, max=5000, help="Side of the markers' black square.")
    ] = None,
) -> None:
    """Find balls or printed markers and print the camera's scale block."""
    from edge.calibration.marks import view_from_balls, view_from_markers
    from edge.images import read_image

    if ball_mm and ball_mm > 0 and marker_mm is None:
        view = view_from_balls(read_image(picture), ball_mm)
    elif marker_mm and marker_mm > 0 and ball_mm is None:
        view = view_from_markers(read_image(picture), marker_mm)
    else:
        raise ConfigError("give either --ball-mm or --marker-mm")
    assert view.frame_px and view.scale and view.scale.marks
    print(f"frame_px: {list(view.frame_px)}\nscale:\n  marks:")
    for mark in view.scale.marks:
        print(f"    - {{at: [{mark.at[0]:g}, {mark.at[1]:g}], px: {mark.px:g}, mm: {mark.mm:g}}}")
    mm_per_px = ", ".join(f"{mark.mm / mark.px:.3g}" for mark in view.scale.marks)
    print(f"Found {len(view.scale.marks)}, at {mm_per_px} mm per pixel.", file=sys.stderr)
    rows = [mark.at[1] for mark in view.scale.marks]
    if max(rows) - min(rows) < view.frame_px[1] / 4:
        print("On a slope, put one object near the top and one near the foot.", file=sys.stderr)


@app.command("board")
def board(
    out: Annotated[Path, typer.Argument(help="The PDF file to write.")],
    paper: Annotated[Paper, typer.Option(case_sensitive=False, help="Paper size.")] = Paper.A3,
    sheets: Annotated[int, typer.Option(min=1, max=20, help="One marker a sheet.")] = 3,
) -> None:
    """Write ArUco markers to print and lay on the pile."""
    from edge.calibration.marks import write_board

    if out.suffix.lower() != ".pdf":
        raise ConfigError(f"{out}: the board is a PDF, so its name must end in .pdf")
    side_mm = write_board(out, _PAPER_MM[paper], sheets)
    print(f"Print {out} at 100% on {paper.name}, spread the sheets over the pile, then run:")
    print(f"  drawpoint calibrate scale PICTURE --marker-mm {side_mm}")


@app.command("sieve")
def sieve(
    results: Annotated[Path, typer.Argument(help="The laboratory's CSV: sieves and % passing.")],
    summaries: Annotated[
        list[Path],
        typer.Argument(help="Output of `analyze --json`, one file a sample and named after it."),
    ],
) -> None:
    """Fit the site correction to sieve results and print its block."""
    from edge.calibration.correction import fit_correction, match_samples, read_summaries
    from edge.calibration.lab import read_sieve_results

    lab = read_sieve_results(results)
    seen = {name: read_summaries(file) for name, file in match_samples(lab, summaries).items()}
    fit, comparisons = fit_correction(lab, seen)
    row = "{:<20}{:>6}{:>16}{:>16}{:>16}".format
    print(row("P50 / P80, mm", "faces", "sieved", "visible", "corrected"), file=sys.stderr)
    for one in comparisons:
        pairs = (f"{p50:.0f} / {p80:.0f}" for p50, p80 in (one.sieved, one.visible, one.corrected))
        print(row(one.name, one.faces, *pairs), file=sys.stderr)
    if unused := [name for name in lab if name not in seen]:
        print(f"Not used, for want of summaries: {', '.join(unused)}", file=sys.stderr)
    print(f"correction:\n  factor: {fit.factor}\n  exponent: {fit.exponent}")
    print(f"  error: {list(fit.error)}")
