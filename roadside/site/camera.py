"""A node's camera."""

from typing import Self
from urllib.parse import urlsplit

from pydantic import Field, SecretStr, field_validator, model_validator

from roadside.site.section import Section, SitePath

FETCH_S = 10.0  # how long a still may take to come
_MISSED_STILLS = 3


class Camera(Section):
    file: SitePath | None = None
    url: SecretStr | None = None  # it may hold a password, before the host or in the query
    model: SitePath
    every_s: float = Field(default=10, ge=0.1, le=300)
    frozen_after_s: float = Field(default=180, gt=0)
    congested: tuple[str, ...] | None = None  # the labels that mean a jam; usual names if absent

    @property
    def silent_after_s(self) -> float:
        """With no report for this long, the level is unknown."""
        return _MISSED_STILLS * (self.every_s + FETCH_S)

    @field_validator("url")
    @classmethod
    def _is_http_url(cls, url: SecretStr | None) -> SecretStr | None:
        if url is not None and not _is_http(url.get_secret_value()):
            raise ValueError(
                "must be like http://user:password@host/still.jpg, with any space, '/', '?'"
                " or '#' in the password written as %20, %2F, %3F or %23"
            )
        return url

    @model_validator(mode="after")
    def _has_one_source(self) -> Self:
        if (self.file is None) == (self.url is None):
            raise ValueError("needs exactly one of file and url")
        return self


def _is_http(url: str) -> bool:
    try:
        parts = urlsplit(url)
        valid = parts.hostname and parts.port != 0 and "@" not in parts.path + parts.fragment
    except ValueError:  # its text would quote a piece of the password
        return False
    return bool(valid) and parts.scheme in ("http", "https") and " " not in url
