"""The gate's small neural network, which parts the examples better than an SVM or trees."""

import warnings
from collections.abc import Sequence

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from benchmarks.gate.examples import Example
from edge_node.model_file import open_session
from edge_node.training.export import IR_VERSION, OPSET


def train_gate(examples: Sequence[Example]) -> bytes:
    shapes = np.array([example.shape for example in examples])
    centre, spread = shapes.mean(axis=0), shapes.std(axis=0)
    scaled = (shapes - centre) / spread
    network = MLPClassifier((48, 24), alpha=0.15, max_iter=50, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        network.fit(scaled, [example.is_vehicle for example in examples])

    constants = {"centre": centre, "spread": spread}
    nodes = [
        helper.make_node("Sub", ["shape", "centre"], ["centred"]),
        helper.make_node("Div", ["centred", "spread"], ["layer0"]),
    ]
    for layer, activation in enumerate(("Relu", "Relu", "Sigmoid")):
        weights, offsets = f"weights{layer}", f"offsets{layer}"
        constants |= {weights: network.coefs_[layer], offsets: network.intercepts_[layer]}
        nodes += [
            helper.make_node("Gemm", [f"layer{layer}", weights, offsets], [f"sum{layer}"]),
            helper.make_node(activation, [f"sum{layer}"], [f"layer{layer + 1}"]),
        ]
    graph = helper.make_graph(
        nodes,
        "gate",
        [helper.make_tensor_value_info("shape", TensorProto.FLOAT, ["rows", len(centre)])],
        [helper.make_tensor_value_info("layer3", TensorProto.FLOAT, ["rows", 1])],
        [numpy_helper.from_array(np.float32(value), name) for name, value in constants.items()],
    )
    opsets = [helper.make_opsetid("", OPSET)]
    content = helper.make_model(
        graph, opset_imports=opsets, ir_version=IR_VERSION
    ).SerializeToString()
    [served] = open_session(content).run(None, {"shape": shapes})
    np.testing.assert_allclose(served, network.predict_proba(scaled)[:, 1:], atol=1e-4)
    return content
