import csv
import io
from datetime import datetime

import pytest

from edge.messages.summary import Summary
from edge.spreadsheet import csv_lines, summary_columns, summary_row, write_csv


def read(columns, rows, separator=","):
    text = b"".join(csv_lines(columns, rows)).decode("utf-8-sig")
    return list(csv.reader(io.StringIO(text, newline=""), delimiter=separator))


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize(
    "text", ["=1+1", "+1", "-1+2", "@SUM(A1)", " =1", "\t=1", "a;=1", 'a;"=1', "a\n=1", "a,=1"]
)
def test_no_cell_begins_a_formula_whatever_the_separator(text, separator):
    rows = read(["a", "b"], [{"a": text, "b": text}], separator)
    assert not any(cell.strip().startswith(tuple("=+-@")) for row in rows for cell in row)


def test_names_stay_text_and_numbers_stay_numbers():
    cells = {"a": "014", "b": "3-12", "c": "0412.jpg", "d": -1.5, "e": None, "f": True, "g": "Süd"}
    assert read(list(cells), [cells])[1] == ["'014", "'3-12", "0412.jpg", "-1.5", "", "true", "Süd"]


def test_a_summary_fills_its_columns_and_no_size_is_no_zero(tmp_path):
    measured = Summary(
        state="measured",
        captured_at=datetime.fromisoformat("2027-01-02T13:04:05+10:00"),
        size_mm={"p10": 31, "p20": 58, "p50": 214, "p80": 430, "p90": 560, "top": 910},
        interval_mm={"p50": (190, 240), "p80": (400, 470)},
        passing=[{"sieve_mm": 31.5, "share": 0.1}],
    )
    rows = map(summary_row, [measured, Summary(state="dark", reason="no light")])
    write_csv(tmp_path / "a.csv", ["captured_at_utc", *summary_columns([31.5])], rows)
    with (tmp_path / "a.csv").open(encoding="utf-8-sig") as file:
        first, second = csv.DictReader(file)
    assert first["captured_at_utc"] == "2027-01-02 03:04:05"
    assert (first["p80_mm"], first["p80_high_mm"]) == ("430.0", "470.0")
    assert first["passing_31.5_mm"] == "0.1"
    assert (second["state"], second["p80_mm"], second["fines_share"]) == ("dark", "", "")
