"""The trained context net as an ONNX graph."""

import io
import tempfile
from pathlib import Path

import numpy as np
import onnx
import torch
from onnxruntime.quantization import QuantFormat, QuantType, quantize_static

from edge.arrays import Floats
from edge.training.mixture import Mixture
from edge.training.pretrain.net import ContextNet
from edge.training.svm import IR_VERSION, OPSET
from edge.vision.graph import Graph
from edge.vision.planes import PLANES, normalised_planes

_CALIBRATION_CROPS, _CROP_PX = 48, 320


def float_graph(net: ContextNet) -> Graph:
    buffer = io.BytesIO()
    sides = {2: "rows", 3: "cols"}
    torch.onnx.export(
        net,
        (torch.zeros(1, PLANES, 32, 32),),
        buffer,
        input_names=["planes"],
        output_names=["maps"],
        dynamic_axes={"planes": sides, "maps": sides},
        opset_version=OPSET,
        dynamo=False,
    )
    model = onnx.load_from_string(buffer.getvalue())
    model.ir_version = IR_VERSION
    return Graph(model.SerializeToString())


class _Crops:
    """The inputs from which the quantiser learns each layer's range."""

    def __init__(self, mixture: Mixture) -> None:
        rng = np.random.default_rng(0)
        self._images = (mixture.crop(rng, _CROP_PX).image for _ in range(_CALIBRATION_CROPS))

    def get_next(self) -> dict[str, Floats] | None:
        return next(({"planes": normalised_planes(image)[None]} for image in self._images), None)


def int8_graph(graph: Graph, mixture: Mixture) -> Graph:
    """Twice as fast. Weights keep to 7 bits, or sums would saturate on processors without VNNI."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "context.onnx"
        quantize_static(
            onnx.load_from_string(graph.onnx),
            path,
            _Crops(mixture),
            quant_format=QuantFormat.QOperator,
            per_channel=True,
            reduce_range=True,
            activation_type=QuantType.QUInt8,
            weight_type=QuantType.QInt8,
        )
        return Graph(path.read_bytes())
