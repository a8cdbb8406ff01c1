"""The yardstick for speed: an ordinary RBF SVC, through skl2onnx's own SVMClassifier node."""

import time
import warnings

import numpy as np
import onnxruntime
from skl2onnx import convert_sklearn
from skl2onnx.common.data_types import FloatTensorType
from sklearn.svm import SVC

from edge.training.svm import IR_VERSION, OPSET

FEATURES, SUPPORT_VECTORS = 20, 3700
_SAMPLE = 20_000


def stock_svm_s(pixels: int) -> float:
    """Seconds that it would take to classify this many pixels, from a sample."""
    rng = np.random.default_rng(0)
    # With random classes and a small C, every sample becomes a support vector.
    svc = SVC(C=0.01).fit(
        rng.normal(size=(SUPPORT_VECTORS, FEATURES)), np.arange(SUPPORT_VECTORS) % 2
    )
    inputs = [("features", FloatTensorType([None, FEATURES]))]
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        model = convert_sklearn(svc, "stock", inputs, target_opset=OPSET)
    model.ir_version = IR_VERSION
    # With onnxruntime's default settings, which let it use every core.
    session = onnxruntime.InferenceSession(
        model.SerializeToString(), providers=["CPUExecutionProvider"]
    )
    sample = rng.normal(size=(_SAMPLE, FEATURES)).astype(np.float32)
    session.run(None, {"features": sample[:100]})
    started = time.perf_counter()
    session.run(None, {"features": sample})
    return (time.perf_counter() - started) * pixels / _SAMPLE
