"""A picture with its reference outlines."""

from dataclasses import dataclass

from edge.arrays import Image, Labels

IGNORE = 65535
"""The label of pixels that count neither for nor against a model."""


@dataclass(frozen=True)
class Picture:
    name: str
    image: Image
    labels: Labels
