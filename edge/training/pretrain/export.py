"""The trained context net as an ONNX graph."""

import io

import numpy as np
import onnx
import torch
from onnx import helper, numpy_helper

from edge.training.pretrain.net import ContextNet
from edge.training.svm import IR_VERSION, OPSET
from edge.vision.graph import Graph
from edge.vision.planes import PLANES


def export_context(net: ContextNet) -> Graph:
    """Weights are stored at half precision, and widened once when the graph is loaded."""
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
    for tensor in model.graph.initializer:
        if len(tensor.dims) == 4:
            name, half = tensor.name, numpy_helper.to_array(tensor).astype(np.float16)
            tensor.CopyFrom(numpy_helper.from_array(half, f"{name}_half"))
            widen = helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            model.graph.node.insert(0, widen)
    model.ir_version = IR_VERSION
    return Graph(model.SerializeToString())
