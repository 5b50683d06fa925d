"""Where the brokers are."""

from pydantic import Field

from roadside.site.section import Section


class Broker(Section):
    host: str = "127.0.0.1"
    port: int = Field(default=1883, ge=1, le=65535)


class Uplink(Broker):
    """The control centre's broker."""
