"""From votes to vehicles, with no I/O."""

from central_hub.fusion.spans import fuse

__all__ = ["fuse"]
