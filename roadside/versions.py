"""The format version of a stored JSON document."""

from pathlib import Path

from pydantic import BaseModel

from roadside.errors import UserError


class _Versioned(BaseModel):
    version: int = 1


def refuse_newer(path: Path, document: str | bytes, known: int) -> None:
    """Call it before reading the rest, which a newer format may lay out otherwise."""
    if (version := _Versioned.model_validate_json(document).version) > known:
        cause = f"has format version {version}, and this passby reads {known}"
        raise UserError(path, cause, "Upgrade passby")
