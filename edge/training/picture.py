"""A picture with its reference outlines."""

from collections.abc import Callable
from dataclasses import dataclass

from edge.arrays import Image, Labels

IGNORE = 65535
"""The label of pixels that count neither for nor against a model."""


@dataclass(frozen=True)
class Picture:
    name: str
    image: Image
    labels: Labels


Read = Callable[[], Picture]
"""Pictures are read again at each pass, so memory does not grow with their number."""
