"""Where the hub serves its page, API and metrics."""

from ipaddress import ip_address
from typing import Self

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
