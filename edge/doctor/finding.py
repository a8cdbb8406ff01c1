"""The result of one check."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    verdict: Literal["ok", "warn", "FAIL"]
    """`FAIL`: summaries are not made or do not arrive."""
    subject: str
    fact: str
    advice: str = ""
