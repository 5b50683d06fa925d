from benchmarks.pass_network.build import build
from roadside.system.shipped import shipped

build(shipped("models"))
