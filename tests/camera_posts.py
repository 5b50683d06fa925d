"""Nodes that watch, and do not listen."""

from roadside.site import Node
from roadside.site.camera import Camera


def with_cameras(site, positions_m):
    camera = Camera.model_construct()
    posts = [Node(id=f"c{at}", position_m=place_m) for at, place_m in enumerate(positions_m)]
    cameras = [post.model_copy(update={"camera": camera}) for post in posts]
    return site.model_copy(update={"nodes": (*site.nodes, *cameras)})
