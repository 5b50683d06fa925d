"""Saves what the node has learnt of its site, so that a restart does not lose it."""

from edge_node.running import RunningNode
from edge_node.teaching.learnt_state import write_state

SAVE_S = 600.0  # limits wear on the SD card; a site changes more slowly than this


def run(node: RunningNode) -> None:
    saved, stopping = node.learnt_state(), False
    while not stopping:
        stopping = node.stop.wait(SAVE_S)
        if (state := node.learnt_state()) != saved:
            write_state(node.registry.node_folder, state)
            saved = state
