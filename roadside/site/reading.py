"""From a site file to a `Site`, or to one line that says what to fix."""

import tomllib
from pathlib import Path

from pydantic import ValidationError

from roadside.errors import UserError
from roadside.site.layout import Site
from roadside.storage.versions import require_known

_REMEDY = "Correct it; `passby init` writes a commented example"
_CAUSES = {
    "missing": "is missing",
    "extra_forbidden": "is not a setting",
    "string_pattern_mismatch": "must be a short name of letters, digits, '-', '_' and '.'",
}


def load_site(path: Path) -> Site:
    try:
        tables = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        if isinstance(version := tables.get("version"), int):
            require_known(path, version, 1)
        return Site.model_validate(tables, context=path.absolute().parent)
    except OSError as error:
        raise UserError.from_os_error(error) from error
    except UnicodeDecodeError as error:
        raise UserError(path, "is not UTF-8 text", "Save the site file as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        raise UserError(path, f"is not valid TOML: {error}", _REMEDY) from error
    except ValidationError as error:
        raise UserError(path, _first_cause(error), _REMEDY) from error


def _first_cause(error: ValidationError) -> str:
    # A misspelt key is both unknown and missing; the misspelling is the better clue.
    fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
    place = "".join(f"[{key + 1}]" if isinstance(key, int) else f".{key}" for key in fault["loc"])
    cause = _CAUSES.get(fault["type"], fault["msg"].removeprefix("Value error, "))
    return f"{place.lstrip('.')}: {cause}" if place else cause
