import pytest

from edge_node.classification.gate_model import load_gate
from edge_node.detection.events import Block
from edge_node.detection.listener import passes_in
from edge_node.teaching.learnt_state import LearntState, read_state, write_state
from tests.inputs.street_arrays import RATE_HZ, street


def listen(gate):
    block = Block("microphone", street()[0]["microphone"], RATE_HZ, 0.0)
    list(passes_in([block], ["microphone"], gate))
    return LearntState(network=gate.network.name, site=gate.site.profile)


def test_a_profile_comes_back_as_it_was_saved(tmp_path):
    state = listen(load_gate())
    assert state.site.passes > 2
    write_state(tmp_path, state)
    assert read_state(tmp_path, state.network) == state


def test_a_profile_of_other_networks_is_not_used(tmp_path):
    write_state(tmp_path, listen(load_gate()))
    assert read_state(tmp_path, "newer").site.passes == 0


@pytest.mark.parametrize("content", ["", "{", '{"site": {"passes": NaN}}', '{"version": 9}'])
def test_a_file_that_cannot_be_used_is_learnt_again(tmp_path, content):
    (tmp_path / "learnt.json").write_text(content)
    assert read_state(tmp_path, "") == LearntState()
