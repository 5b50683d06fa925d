"""Nodes that have a camera and no microphone."""

from roadside.site import Node
from roadside.site.camera import Camera


def with_cameras(site, positions_m):
    camera = Camera.model_construct()
    nodes = [Node(id=f"c{at}", position_m=place_m) for at, place_m in enumerate(positions_m)]
    cameras = [node.model_copy(update={"camera": camera}) for node in nodes]
    return site.model_copy(update={"nodes": (*site.nodes, *cameras)})
