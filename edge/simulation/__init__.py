"""Pictures of rock piles whose sieve sizes are known."""

from edge.simulation.material import Material
from edge.simulation.rendering import Rendering, Rock, render
from edge.simulation.scene import Boulder, Look, Scene
from edge.simulation.variety import random_look, random_scene

__all__ = [
    "Boulder",
    "Look",
    "Material",
    "Rendering",
    "Rock",
    "Scene",
    "random_look",
    "random_scene",
    "render",
]
