"""An SVM as an ONNX file of plain matrix products, six times faster than SVMClassifier."""

import numpy as np
from numpy.typing import ArrayLike
from onnx import TensorProto, helper, load_from_string, numpy_helper

from edge_node.classification.model import Model, VehicleHeader
from edge_node.classification.model_file import HEADER_KEY, Header
from edge_node.classification.onnx_graph import Graph
from edge_node.classification.training.kernels import POLYNOMIAL_DEGREE, Rows
from edge_node.classification.training.svm import Svm
from edge_node.detection.counting_rule import CountingRule

# Old enough for the onnxruntime with which releases up to 0.3.0 run a model.
OPSET, IR_VERSION = 17, 8
# Single precision loses about a ten-thousandth over a few thousand support vectors.
PARITY_TOLERANCE = 5e-3
PARITY_ROWS = 256


def export(svm: Svm, header: Header, rows: Rows) -> bytes:
    """The file's content, once it has given the SVM's own answers on `rows`."""
    node = helper.make_node
    support = svm.support
    constants: dict[str, ArrayLike] = {
        "centre": svm.projection.centre,
        "projection": svm.projection.matrix,
        "support": support.T,
        "support_norms": np.sum(support**2, axis=1),
        "weights": svm.weights,
        "offsets": svm.offsets,
        "reach": svm.reach,
    }
    if svm.kernel == "polynomial":
        constants |= {"one": [1.0], "degree": POLYNOMIAL_DEGREE}
        kernel = [
            node("Gemm", ["point", "support", "one"], ["bases"], alpha=svm.gamma),
            node("Pow", ["bases", "degree"], ["kernel"]),
        ]
    else:
        constants["minus_gamma"] = -svm.gamma
        kernel = [
            node("Mul", ["distances", "minus_gamma"], ["exponents"]),
            node("Exp", ["exponents"], ["kernel"]),
        ]
    nodes = [
        node("Sub", ["features", "centre"], ["centred"]),
        node("MatMul", ["centred", "projection"], ["point"]),
        node("ReduceSumSquare", ["point"], ["norm"], axes=[1]),
        node("Gemm", ["point", "support", "support_norms"], ["cross"], alpha=-2.0),
        node("Add", ["cross", "norm"], ["distances"]),
        *kernel,
        node("Gemm", ["kernel", "weights", "offsets"], ["logits"]),
        node("Softmax", ["logits"], ["probabilities"]),
        node("ReduceMin", ["distances"], ["nearest"], axes=[1], keepdims=0),
        node("Div", ["nearest", "reach"], ["strangeness"]),
    ]
    declare, real = helper.make_tensor_value_info, TensorProto.FLOAT
    inputs = [declare("features", real, ["rows", rows.shape[1]])]
    outputs = [
        declare("probabilities", real, ["rows", len(svm.classes)]),
        declare("strangeness", real, ["rows"]),
    ]
    tensors = [numpy_helper.from_array(np.asarray(v, np.float32), k) for k, v in constants.items()]
    graph = helper.make_graph(nodes, "svm", inputs, outputs, tensors)
    model = helper.make_model(
        graph, opset_imports=[helper.make_opsetid("", OPSET)], ir_version=IR_VERSION
    )
    helper.set_model_props(model, {HEADER_KEY: header.model_dump_json()})
    content: bytes = model.SerializeToString()
    sample = rows[:: len(rows) // PARITY_ROWS + 1].astype(np.float32)
    served, _ = Graph(content).run(sample)
    np.testing.assert_allclose(served, svm.probabilities(sample), atol=PARITY_TOLERANCE)
    return content


def with_counting(content: bytes | None, rule: CountingRule | None) -> bytes:
    """A vehicle model's file with this rule in it. With no content, its classes stay untaught."""
    classifier = content or Model.starter().path.read_bytes()
    return with_header(classifier, counting=rule, untaught=not content)


def with_header(content: bytes, **changes: object) -> bytes:
    model = load_from_string(content)
    [entry] = (each for each in model.metadata_props if each.key == HEADER_KEY)
    header = VehicleHeader.model_validate_json(entry.value)
    entry.value = header.model_copy(update=changes).model_dump_json()
    return model.SerializeToString()
