"""Mistakes of installation, found from passing traffic."""

from passby.checks.installation.inspection import Inspection, inspect_site
from passby.checks.installation.mistake import Mistake

__all__ = ["Inspection", "Mistake", "inspect_site"]
