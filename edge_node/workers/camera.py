"""Grades congestion, on a node that has a camera."""

from edge_node.running import RunningNode


def run(running: RunningNode) -> None:
    if camera := running.node.camera:
        from edge_node.camera.monitor import report_congestion

        report_congestion(camera, running.node.id, running.link, running.stop)
