"""Loads the networks that find passes. See models/detector.md and models/curves.md."""

from functools import cache
from pathlib import Path

import numpy as np

from edge_node.classification.model import Model
from edge_node.detection.gate import Gate
from edge_node.detection.networks import Layers, PassNetwork
from edge_node.detection.pair.networks import CurveNetworks
from roadside.system.shipped import shipped

PASS_FILE, GATE_FILE = "passes.npz", "gate.npz"


def load_gate(model: Model | None = None, folder: Path | None = None) -> Gate:
    """A new gate that counts as the model was taught. A folder replaces the shipped networks."""
    layers = _layers((folder or shipped("models")) / GATE_FILE)
    gate = Gate(load_pass_network(folder), layers, load_curve_networks)
    gate.rule = model.counting if model else None
    return gate


@cache
def load_pass_network(folder: Path | None = None) -> PassNetwork:
    path = (folder or shipped("models")) / PASS_FILE
    with np.load(path) as file:
        return PassNetwork(str(file["name"]), _layers(path))


def load_curve_networks() -> CurveNetworks:
    path = shipped("models") / "curves.npz"
    return CurveNetworks(_layers(path, "vehicle"), _layers(path, "slope"))


@cache
def _layers(path: Path, network: str = "layer") -> Layers:
    with np.load(path) as file:
        return [file[name].astype(np.float32) for name in file if name.startswith(network)]
