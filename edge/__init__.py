"""Rock fragmentation from draw-point cameras."""

import os
from importlib import import_module
from typing import TYPE_CHECKING

# onnxruntime reads this once, at import; its API switch comes too late.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__all__ = ["Analysis", "DrawpointError", "Summary", "View", "analyze", "load_model"]

if TYPE_CHECKING:
    from edge.analysis import Analysis, analyze
    from edge.errors import DrawpointError
    from edge.messages.summary import Summary
    from edge.model_file import load_model
    from edge.sizing.view import View


def __getattr__(name: str) -> object:
    """Import the library on first use: most commands and the service's main process need none."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(
        import_module("edge.errors" if name == "DrawpointError" else "edge.analysis"), name
    )
