"""Files that come with passby."""

from pathlib import Path
from typing import Literal

_ROOT = Path(__file__).parents[2]


def shipped(folder: Literal["models", "deploy"]) -> Path:
    """The folder inside an installed wheel, or at the top of a checkout."""
    installed = _ROOT / "passby" / folder
    return installed if installed.is_dir() else _ROOT / folder
