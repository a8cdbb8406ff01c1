"""The overview for pages that ask several times a second: each gets only what has changed."""

import secrets
import time
from typing import Any

from edge.config.schema import Config
from edge.console.cards import Card, cards, notices
from edge.console.intake import Intake
from edge.console.letters import Key

_FRESH_S = 0.1
_SHOWN_FROM_MISSING = 100


class Overview:
    def __init__(self, config: Config, intake: Intake) -> None:
        self._config = config
        self._intake = intake
        self._run = secrets.token_hex(4)
        self._revision = self._order_revision = 0
        self._cards: dict[Key, tuple[tuple[Card, int | None], int]] = {}
        self._made_s = 0.0

    def since(self, cursor: str) -> dict[str, Any]:
        """`cursor` is that of the page's last answer. One from another run gets everything."""
        if time.monotonic() - self._made_s > _FRESH_S:
            self._refresh()
        run, _, number = cursor[:30].partition("-")
        known = int(number) if run == self._run and number.isdecimal() else -1
        board = self._intake.board
        return {
            "cursor": f"{self._run}-{self._revision}",
            "site": self._config.site,
            "now_s": time.time(),
            "link_problem": board.link_problem,
            "notices": self._notices(),
            "order": list(self._cards) if self._order_revision > known else None,
            "cards": [
                vars(card) | {"alarms": [vars(alarm) for alarm in card.alarms], "picture": tag}
                for (card, tag), revision in self._cards.values()
                if revision > known
            ],
        }

    def _refresh(self) -> None:
        intake, before = self._intake, self._cards
        self._revision += 1
        self._cards = {}
        for card in cards(intake.board, time.time(), self._config.console.old_after_s):
            key = card.node, card.camera
            shown = card, intake.pictures.tag(key)
            unchanged = key in before and before[key][0] == shown
            self._cards[key] = before[key] if unchanged else (shown, self._revision)
        if list(before) != list(self._cards):
            self._order_revision = self._revision
        self._made_s = time.monotonic()

    def _notices(self) -> list[str]:
        intake = self._intake
        said = notices(intake.board, time.time())
        if intake.disk_problem:
            said.insert(0, f"History is not being stored: {intake.disk_problem}.")
        if (missing := intake.missing) >= _SHOWN_FROM_MISSING:
            said.append(f"History still lacks {missing:,} summaries; the nodes are being asked.")
        return said
