"""From PyTorch's ONNX export, which folds the batch norms in, to the layers that a node reads."""

import zlib
from pathlib import Path

import numpy as np
import onnx
from onnx.numpy_helper import to_array


def save_weights(exported: Path, file: Path) -> None:
    graph = onnx.load(exported).graph
    values = {tensor.name: to_array(tensor) for tensor in graph.initializer}
    layers, centre, spread = [], 0.0, 1.0
    for node in graph.node:
        if node.op_type == "Constant":
            values[node.output[0]] = to_array(node.attribute[0].t)
        elif node.op_type == "Sub":
            centre = values[node.input[1]].astype(float)
        elif node.op_type == "Div":
            spread = values[node.input[1]].astype(float)
        elif node.op_type in ("Conv", "Gemm"):
            weights, bias = (values[name] for name in node.input[1:])
            rows = (weights / spread).T.reshape(-1, len(bias))
            layers.append(np.float32(np.vstack([rows, bias - np.sum(rows.T * centre, axis=1)])))
            centre, spread = 0.0, 1.0
    name = f"{zlib.crc32(exported.read_bytes()):08x}"
    np.savez(file, version=1, name=name, **{f"layer{at}": one for at, one in enumerate(layers)})
