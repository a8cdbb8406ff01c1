"""The fitted parts that turn a picture into outlines."""

from dataclasses import dataclass, field

from edge.vision.graph import Graph
from edge.vision.haar import Bank


@dataclass(frozen=True)
class Model:
    name: str
    context: Graph | None
    """Without one, the bank reads the grey picture alone, at every pixel."""
    bank: Bank
    svm: Graph
    region_score: Graph
    trained_on: str = ""
    scores: dict[str, dict[str, float]] = field(default_factory=dict)
    """Figures by the name of the pictures that they were measured on."""
