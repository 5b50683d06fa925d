"""Saving a plot."""

import io
from pathlib import Path

from matplotlib.figure import Figure

from roadside.storage.files import write_atomically


def save_picture(figure: Figure, path: Path) -> None:
    """The suffix sets the format."""
    picture = io.BytesIO()
    figure.savefig(picture, format=path.suffix[1:].lower(), dpi=120)
    write_atomically(path, picture.getvalue())
