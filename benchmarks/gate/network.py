"""The gate's small neural network, which separates the examples better than an SVM or trees."""

import warnings
from collections.abc import Sequence

import numpy as np
from onnx import TensorProto, helper, numpy_helper
from scipy.linalg import block_diag
from scipy.special import expit, logit
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier

from benchmarks.gate.examples import GateExample
from edge_node.classification.model_file import open_session
from edge_node.classification.training.export import IR_VERSION, OPSET

NETWORKS = 4  # one alone varies a good deal with its seed


def _network(seed: int) -> MLPClassifier:
    return MLPClassifier(
        (48, 24), alpha=0.15, max_iter=20, learning_rate_init=0.002, random_state=seed
    )


def train_gate(examples: Sequence[GateExample]) -> bytes:
    shapes = np.array([example.shape for example in examples])
    centre, spread = shapes.mean(axis=0), shapes.std(axis=0)
    scaled = (shapes - centre) / spread
    truth = [example.is_vehicle for example in examples]
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        networks = [_network(seed).fit(scaled, truth) for seed in range(NETWORKS)]
    # Side by side they are one wider network, whose logit is the mean of theirs.
    first, second, last = zip(*(network.coefs_ for network in networks), strict=True)
    *hidden, output = zip(*(network.intercepts_ for network in networks), strict=True)
    matrices = [np.hstack(first), block_diag(*second), np.vstack(last) / NETWORKS]
    biases = [*map(np.concatenate, hidden), np.mean(output, axis=0)]

    constants = {"centre": centre, "spread": spread}
    nodes = [
        helper.make_node("Sub", ["shape", "centre"], ["centred"]),
        helper.make_node("Div", ["centred", "spread"], ["layer0"]),
    ]
    for layer, activation in enumerate(("Relu", "Relu", "Sigmoid")):
        weights, offsets = f"weights{layer}", f"offsets{layer}"
        constants |= {weights: matrices[layer], offsets: biases[layer]}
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
    logits = [logit(network.predict_proba(np.float64(scaled))[:, 1:]) for network in networks]
    np.testing.assert_allclose(served, expit(np.mean(logits, axis=0)), atol=1e-4)
    return content
