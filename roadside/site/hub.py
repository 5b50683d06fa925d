"""How the hub counts, keeps and serves its record, and what it teaches the nodes."""

from ipaddress import ip_address
from typing import Annotated, Literal, Self

from pydantic import Field, IPvAnyAddress, model_validator

from roadside.site.section import Section, SitePath


class WebSettings(Section):
    address: IPvAnyAddress = ip_address("127.0.0.1")
    port: int | None = Field(default=None, ge=0, le=65535)  # 0 is any free one
    token_file: SitePath | None = None

    @model_validator(mode="after")
    def _requires_token_if_public(self) -> Self:
        if not (self.address.is_loopback or self.token_file):
            raise ValueError(f"other machines can reach {self.address}, so it needs a token_file")
        return self


class HubSettings(Section):
    bin_minutes: Literal[1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30, 60] = 15
    keep_votes_days: int = Field(default=90, ge=1)
    backup_dir: SitePath | None = None  # `backups` in the state folder
    backup_every_hours: float = Field(default=168, ge=0)  # 0 for never; each copy wears the card
    keep_backups: int = Field(default=2, ge=1)
    web: WebSettings = Field(default_factory=WebSettings)


class TeachingSettings(Section):
    classes: tuple[Annotated[str, Field(min_length=1, max_length=100)], ...] = Field(
        default=("car", "motorcycle", "bus", "truck", "container_truck"),
        min_length=2,
        max_length=12,
    )
    keep_passes: int = Field(default=50_000, ge=0)  # 4 kB each
