"""How the hub counts, keeps and serves its record."""

from pydantic import Field

from roadside.site.section import Section
from roadside.site.web import WebSettings


class HubSettings(Section):
    bin_minutes: int = Field(default=15, ge=1, le=60)
    keep_votes_days: int = Field(default=90, ge=1)
    web: WebSettings = Field(default_factory=WebSettings)
