"""Rock fragmentation from draw-point cameras."""

import os

# onnxruntime reads this once, at import; its API switch comes too late.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
