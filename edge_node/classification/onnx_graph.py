"""Runs the ONNX files that `training/export.py` writes, in NumPy.

onnxruntime would take 25 MB of a node's memory, and the `onnx` package nearly as much.
"""

import struct
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from roadside.arrays import Floats32

# What a damaged file raises: any field may be missing, repeated or of another type.
FAULTS = DecodeError, AttributeError, LookupError, TypeError, ValueError, struct.error

# The numbers of the fields in onnx.proto.
_MODEL_GRAPH, _MODEL_METADATA, _ENTRY_KEY, _ENTRY_VALUE = 7, 14, 1, 2
_GRAPH_NODES, _GRAPH_CONSTANTS = 1, 5
_NODE_INPUTS, _NODE_OUTPUTS, _NODE_OPERATOR, _NODE_ATTRIBUTES = 1, 2, 4, 5
_ATTRIBUTE_NAME, _ATTRIBUTE_FLOAT = 1, 2
_TENSOR_SHAPE, _TENSOR_NAME, _TENSOR_BYTES = 1, 8, 9


def _softmax(logits: Floats32) -> Floats32:
    odds = np.exp(logits - logits.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


# Each with the axes that every release has given it.
_OPERATORS: dict[str, Callable[..., Floats32]] = {
    "Add": np.add,
    "Sub": np.subtract,
    "Mul": np.multiply,
    "Div": np.divide,
    "Pow": np.power,
    "Exp": np.exp,
    "MatMul": np.matmul,
    "Gemm": lambda left, right, offsets, alpha=1.0: alpha * (left @ right) + offsets,
    "ReduceSumSquare": lambda rows: np.vecdot(rows, rows)[:, None],
    "ReduceMin": lambda rows: rows.min(axis=1),
    "Softmax": _softmax,
}


def metadata_of(content: bytes) -> dict[str, str]:
    model = _fields(content)
    if not model[_MODEL_GRAPH]:
        raise ValueError("there is no graph")
    entries = map(_fields, model[_MODEL_METADATA])
    return {_text(entry[_ENTRY_KEY]): _text(entry[_ENTRY_VALUE]) for entry in entries}


class Graph:
    def __init__(self, content: bytes) -> None:
        graph = _fields(*_fields(content)[_MODEL_GRAPH])
        self._constants = dict(map(_constant, graph[_GRAPH_CONSTANTS]))
        self._steps = list(map(_step, graph[_GRAPH_NODES]))
        self.run(self._constants["centre"][None])  # parts that do not fit together fail here

    def run(self, rows: Floats32) -> tuple[Floats32, Floats32]:
        """Each row's probabilities, and its novelty."""
        values = self._constants | {"features": rows}
        with np.errstate(all="ignore"):  # a row that is not numbers has such a novelty
            for operator, inputs, output in self._steps:
                values[output] = operator(*(values[name] for name in inputs))
        return values["probabilities"], values["strangeness"]


def _constant(message: bytes) -> tuple[str, Floats32]:
    tensor = _fields(message)
    [numbers] = tensor[_TENSOR_BYTES]
    return _text(tensor[_TENSOR_NAME]), np.frombuffer(numbers, "<f4").reshape(tensor[_TENSOR_SHAPE])


def _step(message: bytes) -> tuple[Callable[..., Floats32], list[str], str]:
    node = _fields(message)
    factors = {
        _text(attribute[_ATTRIBUTE_NAME]): struct.unpack("f", struct.pack("I", bits))[0]
        for attribute in map(_fields, node[_NODE_ATTRIBUTES])
        for bits in attribute[_ATTRIBUTE_FLOAT]
    }
    operator = partial(_OPERATORS[_text(node[_NODE_OPERATOR])], **factors)
    return operator, [name.decode() for name in node[_NODE_INPUTS]], _text(node[_NODE_OUTPUTS])


def _fields(message: bytes) -> dict[int, list[Any]]:
    """The values of each field of a protobuf message, by its number."""
    fields = defaultdict(list)
    for field in UnknownFieldSet(Empty.FromString(message)):
        fields[field.field_number].append(field.data)
    return fields


def _text(values: list[bytes]) -> str:
    return b"".join(values).decode()
