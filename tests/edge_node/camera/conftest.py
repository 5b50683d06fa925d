import pytest

from tests.commands import run
from tests.inputs.drawn_stills import write_stills


@pytest.fixture(scope="session")
def stills(tmp_path_factory):
    return write_stills(tmp_path_factory.mktemp("stills"), range(6))


@pytest.fixture(scope="session")
def model_path(stills, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "road.onnx"
    run("congestion", "train", stills, "--out", path)
    return path
