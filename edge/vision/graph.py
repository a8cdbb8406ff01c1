"""An ONNX graph with one input and one output."""

from functools import lru_cache

import onnxruntime

from edge.arrays import Floats


class Graph:
    """Runs on the calling thread alone; callers spread tiles over the cores."""

    def __init__(self, onnx: bytes) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 4
        # A memory plan is kept for each input shape, and batch sizes are all different.
        options.enable_mem_pattern = False
        self.onnx = onnx
        self._session = onnxruntime.InferenceSession(onnx, options, ["CPUExecutionProvider"])
        self._input: str = self._session.get_inputs()[0].name

    def __call__(self, values: Floats) -> Floats:
        output: Floats = self._session.run(None, {self._input: values})[0]
        return output

    def __reduce__(self) -> tuple[object, tuple[bytes]]:
        return _received, (self.onnx,)


@lru_cache(maxsize=6)
def _received(onnx: bytes) -> Graph:
    """A worker gets the model with every picture, and should load it once."""
    return Graph(onnx)
