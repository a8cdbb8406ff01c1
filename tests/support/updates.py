"""Pushing to a service under test, with the real client and a real key."""

import asyncio
import copy
import json
from dataclasses import replace

from edge import pushing
from edge.config import signing
from edge.config.loading import load_config


class Engineer:
    """Make one before the service starts: it puts its key into the service's config."""

    def __init__(self, service):
        self._service = service
        self.mqtt = None
        """A login other than the node's."""
        self.key = signing.create_key(service.folder / "signing.key")
        service.config["updates"] = {
            "trusted_keys": [signing.public_key(self.key)],
            "signing_key_file": "signing.key",
        }

    def fetch(self):
        return asyncio.run(pushing.fetch(self._config(), "edge-01"))

    def push(self, cameras=(), *, content=None, **keys):
        """Lays these keys, and these keys of cameras, over the config in force."""
        current = self.fetch()
        document = copy.deepcopy(current.document) | keys
        for name, changes in dict(cameras).items():
            document["cameras"].setdefault(name, {}).update(changes)
        config = self._config()
        return asyncio.run(pushing.push(config, document, current, model=content, timeout_s=300))

    def _config(self):
        config = load_config(self._service.config_file)
        return config.model_copy(update={"mqtt": self.mqtt or config.mqtt})

    def audit(self):
        lines = (self._service.state_dir / "audit.jsonl").read_text().splitlines()
        return [json.loads(line) for line in lines]


def write_blind_model(path):
    """A well-formed model that takes no region for a rock."""
    import numpy as np
    from onnx import TensorProto, helper, numpy_helper

    from edge.model_file import load_model, save_model
    from edge.vision.graph import Graph
    from edge.vision.regions import REGION_FEATURES

    graph = helper.make_graph(
        [helper.make_node("MatMul", ["x", "w"], ["y"])],
        "blind",
        [helper.make_tensor_value_info("x", TensorProto.FLOAT, [None, REGION_FEATURES])],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, [None, 1])],
        [numpy_helper.from_array(np.zeros((REGION_FEATURES, 1), np.float32), "w")],
    )
    onnx = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    blind = replace(load_model(), name="blind", region_score=Graph(onnx.SerializeToString()))
    save_model(blind, path)
