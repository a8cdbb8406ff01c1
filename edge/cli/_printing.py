"""What `analyze` prints as its results arrive."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from edge.cli._progress import progress_bar
from edge.messages.summary import State, Summary

if TYPE_CHECKING:
    from edge.batch.work import Result

_SIZES = ("p10", "p50", "p80", "top")


class Printer:
    def __init__(self, pictures: list[Path], unit: str, json: bool, keep: bool) -> None:
        self.saw_unreadable = False
        self.kept: list[tuple[Summary, bytes | None]] = []
        self._total, self._unit, self._json, self._keep = len(pictures), unit, json, keep
        self._name_width = min(max(len(picture.name) for picture in pictures), 40)

    def passing_on(self, results: Iterable["Result"]) -> Iterator["Result"]:
        if not self._json:
            sizes = "".join(f"{name.capitalize() + ' ' + self._unit:>9}" for name in _SIZES)
            print(f"{'File':{self._name_width}}  Fragments{sizes}  Fines")
        # On a terminal the rows themselves show the progress.
        with progress_bar(not sys.stdout.isatty()) as bar:
            for result in bar.track(results, self._total, description="Analysing"):
                summary = result.summary
                self.saw_unreadable |= summary.state == State.NO_IMAGE
                if self._keep:
                    self.kept.append((summary, result.thumbnail_jpeg))
                print(summary.to_json() if self._json else self._row(summary), flush=True)
                yield result

    def _row(self, summary: Summary) -> str:
        name = "".join(c if c.isprintable() else "?" for c in summary.file or "")
        name, sizes = name.ljust(self._name_width), summary.size_mm or summary.size_px
        if sizes is None:
            return f"{name}  {summary.state}: {summary.reason}"
        guessed = summary.extrapolated or []
        cells = "".join(f"{'~' * (k in guessed) + f'{getattr(sizes, k):g}':>9}" for k in _SIZES)
        return f"{name}  {summary.fragments:9}{cells}  {summary.fines_share:5.0%}"
