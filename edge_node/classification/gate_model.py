"""Loads the two networks that find passes. See models/detector.md."""

import zlib
from functools import cache
from pathlib import Path

from edge_node.classification.curve_model import load_curve_networks
from edge_node.classification.model import Model
from edge_node.classification.model_file import open_session
from edge_node.detection.frame_scores import PassNetwork
from edge_node.detection.gate import Gate
from roadside.system.shipped import shipped

PASS_FILE, GATE_FILE = "passes.onnx", "gate.onnx"

_session = cache(open_session)


def load_gate(model: Model | None = None, folder: Path | None = None) -> Gate:
    """A new gate that counts as the model was taught. A folder replaces the shipped networks."""
    folder = folder or shipped("models")
    session = _session(folder / GATE_FILE)
    gate = Gate(
        load_pass_network(folder),
        lambda row: session.run(None, {"input": row[None]})[0].item(),
        f"{zlib.crc32((folder / PASS_FILE).read_bytes()):08x}",
        load_curve_networks,
    )
    gate.rule = model.header.counting if model else None
    return gate


def load_pass_network(folder: Path | None = None) -> PassNetwork:
    session = _session((folder or shipped("models")) / PASS_FILE)
    return lambda columns: session.run(None, {"input": columns[None]})[0][0].T
