"""One HTML file of a set of pictures, which needs nothing beside it."""

import base64
import hashlib
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path

from edge.console import bundle
from edge.messages.summary import Summary
from edge.sizing.pooling import Pooled, pool

Entry = tuple[Summary, bytes | None]
"""A picture's summary, and its overlay as a JPEG."""

MAX_PICTURES = 200
"""Entries past this many are pooled and listed, but get no panel; their overlays may be None."""

_SIZES = ("p10", "p50", "p80", "top")


def write_report(path: Path, entries: Sequence[Entry], title: str = "Fragmentation report") -> None:
    with path.open("w", encoding="utf-8", errors="replace") as file:
        file.writelines(_page(entries, title))


def _page(entries: Sequence[Entry], title: str) -> Iterator[str]:
    style, script = bundle.joined("base.css", "charts.css"), bundle.script("report.js")
    policy = (
        f"default-src 'none'; img-src data:; style-src {_hash(style)}; script-src {_hash(script)}"
    )
    summaries = [summary for summary, _ in entries]
    yield (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">'
        f"<title>{escape(title)}</title><style>{style}</style>\n"
        f"<main><h1>{escape(title)}</h1>"
    )
    yield from _pooled(summaries)
    yield from _table(summaries)
    for index, (summary, jpeg) in enumerate(entries[:MAX_PICTURES]):
        yield from _picture(index, summary, jpeg)
    if len(entries) > MAX_PICTURES:
        yield f'<p class="note">Only the first {MAX_PICTURES} pictures are shown.</p>'
    yield f'</main><script type="module">{script}</script></html>\n'


def _pooled(summaries: list[Summary]) -> Iterator[str]:
    pooled = pool([summary for summary in summaries if not summary.repeat])
    models = sorted({summary.model for summary in summaries if summary.model})
    facts = [f"Pictures: {len(summaries)}", f"pooled: {pooled.faces if pooled else 0}"]
    facts += [f"model: {model}" for model in models]
    yield f'<p class="lead">{escape(" · ".join(facts))}</p>'
    yield '<section class="panel"><h2>All pictures, pooled</h2>'
    if pooled is None:
        yield '<p class="empty">No picture has sizes in millimetres, so there is no curve.</p>'
    else:
        basis = "corrected to sieve results" if pooled.calibrated else "of the visible surface"
        yield _chart(pooled, 320)
        yield (
            f'<p class="note">Pooled P50 {pooled.size_mm.p50:.0f} mm, P80 {pooled.size_mm.p80:.0f}'
            f" mm, {basis}. Each picture counts as one pile face. ~ marks an extrapolated size.</p>"
        )
    yield "</section>\n"


def _table(summaries: list[Summary]) -> Iterator[str]:
    headings = ["Fragments", "P10", "P50", "P80", "Largest", "Fines"]
    yield '<section class="panel"><h2>Each picture</h2><table><thead><tr><th>File</th>'
    yield "".join(f'<th class="figure">{text}</th>' for text in headings) + "</tr></thead><tbody>"
    for index, summary in enumerate(summaries):
        yield f'<tr><td><a href="#picture-{index}">{_name(index, summary)}</a></td>'
        if sizes := summary.size_mm or summary.size_px:
            unit, guessed = "mm" if summary.size_mm else "px", summary.extrapolated or []
            cells = [f"{'~' * (k in guessed)}{getattr(sizes, k):.0f} {unit}" for k in _SIZES]
            fines = "" if summary.fines_share is None else f"{summary.fines_share:.0%}"
            for cell in (summary.fragments or 0, *cells, fines):
                yield f'<td class="figure">{cell}</td>'
        else:
            yield f'<td colspan="{len(headings)}">{_why_no_size(summary)}</td>'
        yield "</tr>\n"
    yield "</tbody></table></section>\n"


def _picture(index: int, summary: Summary, jpeg: bytes | None) -> Iterator[str]:
    yield f'<section class="panel" id="picture-{index}"><h3>{_name(index, summary)}</h3>'
    yield '<div class="columns"><div>'
    if jpeg:
        source = f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"
        yield f'<img class="frame" alt="The picture, with each rock outlined" src="{source}">'
        yield "<div data-size-key></div>" if summary.size_mm else ""
    yield "</div>"
    if summary.size_mm:
        yield _chart(summary, 270)
    else:
        yield f'<p class="empty">{_why_no_size(summary)}</p>'
    yield "</div></section>\n"


def _chart(result: Summary | Pooled, height_px: int) -> str:
    data = escape(result.model_dump_json(exclude={"file", "reason"}, exclude_none=True))
    return f'<div data-height="{height_px}" data-result="{data}"></div>'


def _name(index: int, summary: Summary) -> str:
    return escape(summary.file or f"Picture {index + 1}")


def _why_no_size(summary: Summary) -> str:
    if summary.size_px:
        return "Without a scale there is no curve."
    fines = "" if summary.fines_share is None else f" Fines {summary.fines_share:.0%}."
    return escape(f"No size ({summary.state}): {summary.reason or 'no reason given'}.{fines}")


def _hash(inline: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(inline.encode()).digest()).decode()}'"
