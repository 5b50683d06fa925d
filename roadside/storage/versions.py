"""The format version of a stored file."""

from pathlib import Path

from pydantic import BaseModel

from roadside.errors import UserError


class _Versioned(BaseModel):
    version: int = 1


def require_known(path: Path | str, version: int, known: int, way_back: str = "") -> None:
    if version > known:
        cause = f"has format version {version}, newer than {known}"
        raise UserError(path, cause, f"Upgrade passby{way_back}")


def refuse_newer(path: Path, document: str | bytes, known: int) -> None:
    """For JSON. Call it before reading the rest, which a newer format may lay out otherwise."""
    require_known(path, _Versioned.model_validate_json(document).version, known)
