"""Mistakes of installation, found from passing traffic."""

from central_hub.commissioning.inspection import Inspection, inspect_site
from central_hub.commissioning.mistake import Mistake

__all__ = ["Inspection", "Mistake", "inspect_site"]
