"""What every table of the site file shares."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, validate_default=True, defer_build=True
    )


def _beside_site_file(path: Path, info: ValidationInfo) -> Path:
    return (info.context or Path()) / path


SitePath = Annotated[Path, AfterValidator(_beside_site_file)]

# A name becomes part of topics, logins and file names, so it holds nothing special to them.
NAME_PATTERN = r"^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$"
Name = Annotated[str, Field(pattern=NAME_PATTERN, coerce_numbers_to_str=True)]
