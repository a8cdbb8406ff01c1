"""Sieve results from a CSV file, as a laboratory saves it."""

import csv
import io
import json
import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import numpy as np

from edge.errors import ConfigError
from edge.sizing.passing import Curve

_MAX_BYTES = 1_000_000
_SIZE = re.compile(r"sieve|size|aperture|opening|screen|(?<![a-z])mm\b", re.I)
_SAMPLE = re.compile(r"sample([ _-]*(id|name|no\.?))?", re.I)
_PASSING = re.compile(r"pass|finer|undersize", re.I)
_NOT_PASSING = re.compile(r"retain|oversize|mass|weight|\bk?g\b|note|remark|comment|date", re.I)
_NO_SIEVE = re.compile(r"pan|total|sum|<.*", re.I)
# A micro sign saved in a Windows code page arrives as the replacement character.
_MM_PER_UNIT = {"mm": 1, "cm": 10, "m": 1000, "[uµμ\ufffd]m|microns?": 0.001, "inch(es)?|in": 25.4}
_UNIT = re.compile(r"\W*(.?m|in|inch|k?g|)\W*", re.I)
_NUMBER = re.compile(r"\d[\d.,]*(e[+-]?\d+)?|[.,]\d+")
_GROUPED = r"[1-9]\d{{0,2}}(\{mark}\d{{3}})+"

Row = tuple[int, list[str]]


def read_sieve_results(path: Path) -> dict[str, Curve]:
    """Each sample's passing curve in millimetres, by name.

    Samples stand side by side, a column each, or under one another with a `sample` column.
    """
    with path.open("rb") as file:
        data = file.read(_MAX_BYTES + 1)
    try:
        if len(data) > _MAX_BYTES:
            raise ValueError("the file is over 1 MB, which no table of sieve results is")
        return _samples(*_table(data.decode(json.detect_encoding(data), errors="replace")))
    except (ValueError, csv.Error) as error:
        raise ConfigError(f"{path}: {error}") from None


def _table(text: str) -> tuple[list[str], int, list[Row]]:
    """The header, its size column and the rows below. A title can look like a header."""
    for delimiter in ";\t|,":
        reader = csv.reader(
            io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True
        )
        rows = [(reader.line_num, [cell.strip() for cell in row]) for row in reader]
        rows = [(line, cells) for line, cells in rows if any(cells)]
        header: list[str] = []
        column = start = 0
        for index, (_, cells) in enumerate(rows):
            if header and any(_NUMBER.fullmatch(_bare(c)) for c in cells[column : column + 1]):
                return header, column, rows[start:]
            sizes = [i for i, c in enumerate(cells) if _SIZE.search(c) and not _PASSING.search(c)]
            if header and all(_UNIT.fullmatch(cell) for cell in cells):
                header[column] += " " + "".join(cells[column : column + 1])
                start = index + 1
            elif (
                sizes
                and sum(map(bool, cells)) > 1
                and not _NUMBER.fullmatch(_bare(cells[sizes[0]]))
            ):
                header, column, start = cells, sizes[0], index + 1
    raise ValueError("no header such as `Sieve (mm);Passing (%)` with sizes below it was found")


def _samples(header: list[str], size_column: int, rows: list[Row]) -> dict[str, Curve]:
    if re.search("mesh", header[size_column], re.I):
        raise ValueError("the sieves are given as mesh numbers; give their openings in mm")
    sample_column = next((i for i, name in enumerate(header) if _SAMPLE.fullmatch(name)), None)
    columns = _passing_columns(header, {size_column, sample_column})
    if sample_column is not None and len(columns) > 1:
        raise ValueError("with a sample column, exactly one column must be named `passing`")
    mm_per_unit = _mm_per_unit(header[size_column])
    rows = [(line, cells + [""] * (len(header) - len(cells))) for line, cells in rows]
    decimal = _decimal_mark([cells[i] for _, cells in rows for i in (size_column, *columns)])

    points: dict[str, list[tuple[float, float, int]]] = defaultdict(list)
    sample = ""
    for line, cells in rows:
        if cells == header or any(_NO_SIEVE.fullmatch(cells[i]) for i in (0, size_column)):
            continue
        if any(cells[len(header) :]):
            raise ValueError(f"line {line} has more cells than the header; check its separators")
        if sample_column is not None:
            sample = cells[sample_column] or sample
        for column in columns:
            if cells[column].casefold() not in ("", "-", "n/a", "na"):
                size, passing = (_number(cells[i], decimal, line) for i in (size_column, column))
                if size > 0:
                    points[sample or header[column]].append((size * mm_per_unit, passing, line))
    if not points:
        raise ValueError("the table holds no results")
    return {name: _curve(name, sieves) for name, sieves in points.items()}


def _passing_columns(header: list[str], taken: set[int | None]) -> list[int]:
    named = [i for i, name in enumerate(header) if name and i not in taken]
    columns = [i for i in named if _PASSING.search(header[i])]
    columns = columns or [i for i in named if not _NOT_PASSING.search(header[i])]
    if not columns:
        raise ValueError("no column gives the cumulative percentage passing; add one")
    if len({header[i].casefold() for i in columns}) < len(columns):
        raise ValueError("two columns have the same name; name each after its sample")
    return columns


def _mm_per_unit(heading: str) -> float:
    for unit, mm in _MM_PER_UNIT.items():
        if re.search(rf"(?<![a-zµμ\ufffd])({unit})(?![a-z])\W*$", heading, re.I):
            return mm
    return 1


def _bare(cell: str) -> str:
    return re.sub(r"\s|['\u2019]|^\+|(%|mm)$", "", cell.lower())


def _decimal_mark(cells: list[str]) -> str | None:
    """The mark of the numbers that can be read only one way, if they agree."""
    marks = set()
    for number in filter(_NUMBER.fullmatch, map(_bare, cells)):
        last = re.findall("[.,]", number)[-1:]
        if last and not re.fullmatch(_GROUPED.format(mark=last[0]), number):
            marks.add(last[0])
    return marks.pop() if len(marks) == 1 else None


def _number(cell: str, decimal: str | None, line: int) -> float:
    number = _bare(cell)
    for mark in ".,":
        if re.match(_GROUPED.format(mark=mark) + r"(\D|$)", number) and mark != decimal:
            if decimal is None:
                raise ValueError(
                    f"line {line}: {cell!r} could be thousands or decimals; "
                    "write it without a thousands separator, or with fewer decimals"
                )
            number = number.replace(mark, "")
    if not re.fullmatch(r"(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d\d?)?", number):
        raise ValueError(f"line {line}: {cell[:40]!r} is not a number of zero or more")
    return float(number.replace(",", "."))


def _curve(name: str, sieves: list[tuple[float, float, int]]) -> Curve:
    sieves = sorted(sieves)
    for (size, passing, line), (next_size, next_passing, next_line) in pairwise(sieves):
        where = f"lines {line} and {next_line}, {name!r}"
        if size == next_size and passing != next_passing:
            raise ValueError(f"{where}: the {size:g} mm sieve has two results")
        if next_passing < passing:
            raise ValueError(
                f"{where}: less passes {next_size:g} mm than {size:g} mm; "
                "the values must be cumulative passing, not retained"
            )
    _, most, line = sieves[-1]
    if most > 100:
        raise ValueError(f"line {line}, {name!r}: {most:g} is more than 100% passing")
    size_mm, passed, _ = np.array(sieves).T
    return Curve(size_mm, passed / (1 if most <= 1 else 100))
