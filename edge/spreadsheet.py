"""CSV that opens safely in a spreadsheet, and the columns of a summary."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path

from edge.messages.summary import Sizes, Summary

Cell = str | float | bool | datetime | None
Row = Mapping[str, Cell]
_PLAIN = str, int, float

# Where the list separator is `;` or a tab, a cell also begins after one of those.
_BEFORE_FORMULA = re.compile(r"""(^|[;\t\r\n])(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])""")
# Names such as 014, 3-12 and 1E5 would turn into numbers and dates.
_LIKE_A_NUMBER = re.compile(r"\d[\d .,:/-]*([eE]\d+)?")


def csv_lines(columns: Sequence[str], rows: Iterable[Row]) -> Iterator[bytes]:
    """The heading, then each row's cells in these columns. A row may lack some or hold more."""
    # Without the mark, Excel does not take the file for UTF-8.
    yield "\ufeff".encode() + _line(columns)
    for row in rows:
        yield _line(map(row.get, columns))


def write_csv(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    with path.open("wb") as file:
        file.writelines(csv_lines(columns, rows))


def summary_columns(sieves_mm: Iterable[float] = (), unit: str = "mm") -> list[str]:
    """What was measured. Put `file`, `camera` or another key of `summary_row` before them."""
    columns = ["state", "reason", "fragments", *(f"{name}_{unit}" for name in Sizes.model_fields)]
    columns += ["fines_share"]
    if unit == "mm":
        columns += [f"{name}_{end}_mm" for name in ("p50", "p80") for end in ("low", "high")]
        columns += ["resolution_mm", "extrapolated", "top_cut", "calibrated"]
        columns += map(passing_column, sieves_mm)
    return columns


@lru_cache
def passing_column(sieve_mm: float) -> str:
    return f"passing_{sieve_mm:g}_mm"


def summary_row(summary: Summary) -> dict[str, Cell]:
    """Every plain value of a summary under its own key, and the nested ones spelt out."""
    row: dict[str, Cell] = {k: v for k, v in vars(summary).items() if isinstance(v, _PLAIN)}
    row["captured_at_utc"] = summary.captured_at
    row["extrapolated"] = " ".join(summary.extrapolated or [])
    for unit, sizes in (("mm", summary.size_mm), ("px", summary.size_px)):
        row |= {f"{name}_{unit}": size for name, size in vars(sizes).items()} if sizes else {}
    for name, (low, high) in vars(summary.interval_mm).items() if summary.interval_mm else ():
        row |= {f"{name}_low_mm": low, f"{name}_high_mm": high}
    return row | {passing_column(sieve.sieve_mm): sieve.share for sieve in summary.passing}


def _line(cells: Iterable[Cell]) -> bytes:
    line = io.StringIO()
    csv.writer(line).writerow(map(_spelt, cells))
    return line.getvalue().encode(errors="replace")


def _spelt(cell: Cell) -> str | float | None:
    if isinstance(cell, str):
        return f"'{cell}" if _LIKE_A_NUMBER.fullmatch(cell) else _BEFORE_FORMULA.sub(r"\1'", cell)
    if isinstance(cell, bool):
        return str(cell).lower()
    if isinstance(cell, datetime):
        return f"{cell.astimezone(UTC):%Y-%m-%d %H:%M:%S}"
    return cell
