from benchmarks.gate.examples import all_examples
from benchmarks.gate.network import train_gate
from roadside.storage.files import write_atomically
from roadside.system.shipped import shipped

write_atomically(shipped("models") / "gate.onnx", train_gate(all_examples()))
