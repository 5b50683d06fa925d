"""How the hub counts, keeps and serves its record."""

from typing import Literal

from pydantic import Field

from roadside.site.section import Section, SitePath
from roadside.site.web import WebSettings


class HubSettings(Section):
    bin_minutes: Literal[1, 2, 3, 4, 5, 6, 10, 12, 15, 20, 30, 60] = 15
    keep_votes_days: int = Field(default=90, ge=1)
    backup_dir: SitePath | None = None  # `backups` in the state folder
    backup_every_hours: float = Field(default=168, ge=0)  # 0 for never; each copy wears the card
    keep_backups: int = Field(default=2, ge=1)
    web: WebSettings = Field(default_factory=WebSettings)
