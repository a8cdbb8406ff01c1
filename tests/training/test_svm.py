import numpy as np
import onnx
import pytest

from edge.training.svm import RbfSvm, export


def ring(seed):
    points = np.random.default_rng(seed).normal(size=(2000, 3))
    inside = np.hypot(points[:, 0], points[:, 1]) < 1.2
    return (points * [300, 2, 50] + 1000).astype(np.float32), inside.astype(np.float32)


@pytest.fixture(scope="module")
def svm():
    return RbfSvm(centres=8, dimensions=3, rounds=100).fit(*ring(0))


def test_it_learns_what_no_straight_line_can(svm):
    features, inside = ring(1)
    assert ((svm.decision_function(features) > 0) == inside).mean() > 0.97


def test_the_graph_equals_the_fitted_estimator(svm):
    features = ring(2)[0]
    found = export(svm, 3)(features)[:, 0]
    np.testing.assert_allclose(found, svm.decision_function(features), atol=5e-3)


def test_the_graph_is_matrix_products(svm):
    kinds = {node.op_type for node in onnx.load_from_string(export(svm, 3).onnx).graph.node}
    assert kinds == {"Gemm", "Mul", "Clip", "Exp"}
