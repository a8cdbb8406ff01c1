"""An RBF SVM with few centres, and its export to ONNX as matrix products."""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto
from scipy.optimize import minimize
from skl2onnx import convert_sklearn, update_registered_converter
from skl2onnx.common.data_types import FloatTensorType
from sklearn.base import BaseEstimator

from edge.arrays import Doubles, Floats
from edge.vision.graph import Graph

OPSET, IR_VERSION = 17, 8  # old enough for every onnxruntime that the package accepts


class Rbf(NamedTuple):
    """f(x) = bias + sum of weights * exp(-|(x - mean) @ metric - centre|^2) over the centres."""

    mean: NDArray[np.floating]
    metric: NDArray[np.floating]
    centres: NDArray[np.floating]
    weights: NDArray[np.floating]
    bias: float


class RbfSvm(BaseEstimator):  # type: ignore[misc]
    """A reduced-set SVM: centres, metric and weights fitted together under a squared hinge loss.

    Prediction costs one kernel value a centre, where an ordinary SVM needs thousands.
    """

    def __init__(
        self, centres: int = 32, dimensions: int = 12, rounds: int = 250, seed: int = 0
    ) -> None:
        self.centres, self.dimensions, self.rounds, self.seed = centres, dimensions, rounds, seed

    @classmethod
    def from_rbf(cls, rbf: Rbf) -> Self:
        """Wrap an expansion that was fitted some other way, so that it can be exported."""
        svm = cls(*rbf.centres.shape)
        svm.rbf_ = rbf
        return svm

    def fit(self, features: Floats, boundary_share: Floats) -> Self:
        """A sample counts as boundary by its share, from 0 to 1, and as not by the rest."""
        rng = np.random.default_rng(self.seed)
        mean, spread = features.mean(0, np.float64), features.std(0, np.float64) + 1e-6
        x = ((features - mean) / spread).astype(np.float32)
        metric = rng.normal(0, 0.35 / np.sqrt(x.shape[1]), (x.shape[1], self.dimensions))
        # Start with the best straight line as the first axis.
        metric[:, 0] = np.linalg.lstsq(x, boundary_share - boundary_share.mean(), 1e-2)[0] * 2
        chosen = rng.integers(len(x), size=self.centres)
        start = [metric, x[chosen] @ metric, (boundary_share[chosen] - 0.5) / 4, np.zeros(1)]
        cuts = np.cumsum([part.size for part in start])[:-1]

        def unpack(flat: Doubles) -> list[Floats]:
            pieces = np.split(flat.astype(np.float32), cuts)
            return [piece.reshape(part.shape) for piece, part in zip(pieces, start, strict=True)]

        fitted = minimize(
            lambda flat: _loss_and_gradient(x, boundary_share, *unpack(flat)),
            np.concatenate([part.ravel() for part in start]),
            jac=True,
            method="L-BFGS-B",
            options={"maxiter": self.rounds, "maxcor": 30, "ftol": 0},
        )
        axes, centres, weights, bias = unpack(fitted.x)
        self.rbf_ = Rbf(mean, axes / spread[:, None], centres, weights, float(bias[0]))
        return self

    def decision_function(self, features: Floats) -> Doubles:
        rbf = self.rbf_
        kernel = _kernel((features - rbf.mean) @ rbf.metric, rbf.centres)
        return np.asarray(kernel @ rbf.weights + rbf.bias, np.float64)


def _kernel(z: NDArray[np.floating], centres: NDArray[np.floating]) -> NDArray[np.floating]:
    exponent = z @ (2 * centres.T)
    exponent -= np.einsum("ij,ij->i", z, z)[:, None]
    exponent -= (centres * centres).sum(1)
    # Denormal numbers would slow everything after this.
    return np.asarray(np.exp(np.maximum(exponent, -40, out=exponent), out=exponent))


def _loss_and_gradient(
    x: Floats, share: Floats, metric: Floats, centres: Floats, weights: Floats, bias: Floats
) -> tuple[float, Doubles]:
    penalty = 2e-5
    z = x @ metric
    kernel = _kernel(z, centres)
    decision = kernel @ weights + bias
    short, over = np.maximum(1 - decision, 0), np.maximum(1 + decision, 0)
    loss = (share * short**2 + (1 - share) * over**2).mean(dtype=np.float64)
    slope = 2 * ((1 - share) * over - share * short) / len(x)
    pull = slope @ kernel
    to_z = (
        2
        * slope[:, None]
        * (kernel @ (weights[:, None] * centres) - (decision - bias)[:, None] * z)
    )
    to_centres = 2 * weights[:, None] * (kernel.T @ (slope[:, None] * z) - pull[:, None] * centres)
    parts = [
        x.T @ to_z + 2 * penalty * metric,
        to_centres,
        pull + 2 * penalty * weights,
        slope.sum(),
    ]
    loss += penalty * ((weights**2).sum() + (metric**2).sum())
    return float(loss), np.concatenate([part.ravel() for part in parts], dtype=np.float64)


def export(estimator: BaseEstimator, features: int) -> Graph:
    """Any fitted estimator that skl2onnx converts, as a graph from (n, features) to (n, 1)."""
    inputs = [("features", FloatTensorType([None, features]))]
    model = convert_sklearn(estimator, type(estimator).__name__, inputs, target_opset=OPSET)
    model.ir_version = IR_VERSION
    return Graph(model.SerializeToString())


def _output_shape(operator: Any) -> None:
    operator.outputs[0].type = FloatTensorType([None, 1])


def _as_matrix_products(scope: Any, operator: Any, container: Any) -> None:
    """skl2onnx's own SVMClassifier node visits one support vector at a time."""
    rbf: Rbf = operator.raw_operator.rbf_

    def constant(name: str, values: NDArray[np.floating]) -> str:
        container.add_initializer(name, TensorProto.FLOAT, values.shape, values.ravel().tolist())
        return name

    def node(kind: str, output: str, *inputs: str, **attributes: float) -> str:
        container.add_node(kind, list(inputs), output, name=output, op_version=OPSET, **attributes)
        return output

    metric, offset = constant("metric", rbf.metric), constant("offset", -rbf.mean @ rbf.metric)
    z = node("Gemm", "z", operator.inputs[0].full_name, metric, offset)
    # -|z - c|^2 = 2 z.c - |c|^2 - |z|^2
    centres = constant("twice_centres", 2 * rbf.centres.T)
    cross = node("Gemm", "cross", z, centres, constant("norms", -(rbf.centres**2).sum(1)))
    minus_ones = constant("minus_ones", -np.ones(rbf.centres.T.shape))
    exponent = node("Gemm", "exponent", node("Mul", "squares", z, z), minus_ones, cross)
    floored = node("Clip", "floored", exponent, constant("floor", np.array(-40.0)))
    weights, bias = (
        constant("weights", rbf.weights[:, None]),
        constant("bias", np.array([rbf.bias])),
    )
    node("Gemm", operator.outputs[0].full_name, node("Exp", "kernel", floored), weights, bias)


update_registered_converter(RbfSvm, "DrawpointRbfSvm", _output_shape, _as_matrix_products)
