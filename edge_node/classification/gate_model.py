"""Loads the network that the detector's gate uses. See models/gate.md."""

from edge_node.classification.model_file import open_session
from edge_node.detection.gate import SoundGate
from roadside.system.shipped import shipped


def load_gate(graph: bytes | None = None) -> SoundGate:
    """A gate adapts to the sounds that it is given, so each stream needs its own."""
    session = open_session(graph or (shipped("models") / "gate.onnx").read_bytes())
    return SoundGate(lambda shape: session.run(None, {"shape": shape[None]})[0].item())
