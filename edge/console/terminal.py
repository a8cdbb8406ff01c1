"""The overview in a terminal."""

import asyncio
import contextlib
import sys
import time
from collections import Counter

from rich.console import Console, Group
from rich.live import Live
from rich.table import Table
from rich.text import Text

from edge.config.schema import Config
from edge.console.board import Board
from edge.console.cards import Card, cards, notices
from edge.console.feed import Feed
from edge.console.letters import Letter
from edge.errors import DrawpointError

_NOTICES_SHOWN = 4
_REFRESH_S = 1
_PIPE_WIDTH = 240


async def watch(config: Config, search: str, *, once: bool) -> None:
    """Until cancelled. Printed once, and whole, if asked or if the output is no terminal."""
    board = Board(config.health_interval_s)
    console = Console(width=None if sys.stdout.isatty() else _PIPE_WIDTH)

    def receive(letter: Letter) -> None:
        if board.admit(letter):
            board.take(letter, time.time())

    feeding = asyncio.create_task(Feed(config, board, receive).run())
    try:
        if once or not console.is_terminal:
            connecting = board.link_problem
            while board.link_problem == connecting:
                await asyncio.sleep(0.05)
            if board.link_problem:
                raise DrawpointError(board.link_problem)
            with console.capture() as padded:
                console.print(_screen(config, board, search))
            print(*map(str.rstrip, padded.get().splitlines()), sep="\n")
            return
        with Live(console=console, screen=True, auto_refresh=False) as live:
            while True:
                live.update(_screen(config, board, search, console.height), refresh=True)
                await asyncio.sleep(_REFRESH_S)
    finally:
        feeding.cancel()
        with contextlib.suppress(asyncio.CancelledError):
            await feeding


def _screen(config: Config, board: Board, search: str, height: int | None = None) -> Group:
    now_s = time.time()
    every = cards(board, now_s, config.console.old_after_s)
    counts = Counter("alarm" if card.alarms else card.condition for card in every)
    tally = (
        f"{counts['alarm']} in alarm, {counts['offline'] + counts['old']} without current data, "
        f"{counts['no_size']} without size, {counts['measuring']} measuring"
    )
    head = [_text(f"{config.site}: {tally}", "bold")]
    head += [_text(f"! {text}", "yellow") for text in notices(board, now_s)[:_NOTICES_SHOWN]]
    if board.link_problem:
        head = [_text(f"{config.site}: NOT LIVE: {board.link_problem}", "bold reverse yellow")]
    found = [card for card in every if search.lower() in f"{card.camera} {card.node}".lower()]
    shown = found[: max(height - len(head) - 2, 1)] if height else found
    table = Table(box=None, pad_edge=False, expand=height is not None)
    for name in ("Draw point", "Node", "State", "P80 mm", "Fines", "Age"):
        figure = name in ("P80 mm", "Fines", "Age")
        table.add_column(name, justify="right" if figure else "left", no_wrap=True, max_width=24)
    table.add_column("Why", ratio=1, no_wrap=height is not None)
    for card in shown:
        _add_row(table, card, now_s, live=board.link_problem is None)
    more = [Text(f"and {len(found) - len(shown)} more; --once prints all", "dim")]
    return Group(*head, table, *(more if len(shown) < len(found) else []))


def _add_row(table: Table, card: Card, now_s: float, *, live: bool) -> None:
    current = live and card.condition not in ("offline", "old")
    state, style = (card.label, "") if current else (f"? {card.label}", "yellow")
    if not live:
        state = "? Not live"
    why = [alarm.message for alarm in card.alarms]
    if card.alarms:
        state, style = "ALARM " + ", ".join(alarm.title for alarm in card.alarms), "bold red"
    p80 = "-" if card.p80_mm is None else f"{'~' * card.p80_extrapolated}{card.p80_mm:.0f}"
    fines = "-" if card.fines_share is None else f"{card.fines_share:.0%}"
    figures = [text if current or text == "-" else f"({text})" for text in (p80, fines)]
    age = "-" if card.time_s is None else _age(now_s - card.time_s)
    cells = card.camera, card.node, state, *figures, age, " ".join(filter(None, [card.why, *why]))
    table.add_row(*map(_text, cells), style=style)


def _age(seconds: float) -> str:
    for unit, length_s in (("d", 86400), ("h", 3600), ("min", 60)):
        if seconds >= 2 * length_s:
            return f"{seconds // length_s:.0f} {unit}"
    return f"{max(seconds, 0):.0f} s"


def _text(text: str, style: str = "") -> Text:
    """Neither markup nor an escape sequence from the broker may reach the terminal."""
    return Text("".join(c if c.isprintable() else "?" for c in text), style)
