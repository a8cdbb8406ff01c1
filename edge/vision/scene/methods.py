"""The choice between the ways to judge a scene. docs/scenes.md compares them."""

from enum import StrEnum


class Methods(StrEnum):
    BEST = "best"
    """For each job, whatever measured best."""
    PUBLISHED = "published"
    """The self-organising map, the pattern spectra and k-means on six colour numbers."""
    RULES = "rules"
    """The simple rules that those were measured against."""
