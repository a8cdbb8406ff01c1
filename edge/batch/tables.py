"""A run's results as CSV."""

from collections.abc import Iterable
from pathlib import Path

from edge.batch.work import Result
from edge.sizing.view import View
from edge.spreadsheet import summary_columns, summary_row, write_csv


def write_table(path: Path, results: Iterable[Result], view: View, per_fragment: bool) -> None:
    if per_fragment:
        columns = ["file", "label", "x_px", "y_px", "size_px", "area_px", "cut", "colour_class"]
        columns += ["size_mm", "area_mm2"] if view.scale else []
        rows = ({"file": r.summary.file, **row} for r in results for row in r.fragments)
        write_csv(path, columns, rows)
    else:
        columns = ["file", *summary_columns(view.sieves_mm, "mm" if view.scale else "px"), "model"]
        write_csv(path, columns, (summary_row(result.summary) for result in results))
