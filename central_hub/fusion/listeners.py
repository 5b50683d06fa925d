"""Which nodes take part in counting."""

from roadside.site import Node, Site


def listeners_of(site: Site) -> list[Node]:
    """All but those with only a camera. The hub's site file need not name a node's sensors."""
    return [node for node in site.nodes if node.sensors or not node.camera]


def fewest_to_count(listener_count: int) -> int:
    """One node cannot show that a sound travelled, so only the smallest sites count by one."""
    return 1 if listener_count <= 2 else 2
