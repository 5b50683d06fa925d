"""From votes to vehicles, with no I/O."""

from central_hub.fusion.windows import fuse

__all__ = ["fuse"]
