"""Where the brokers are, and how to log in to them."""

import ipaddress
from pathlib import Path
from typing import Any, Self

from pydantic import Field, model_validator

from roadside.site.section import Section, SitePath

PLAIN_PORT = 1883
TLS_PORT = 8883
CENTRE_LOGIN = "centre"
HOST_PATTERN = r"^[A-Za-z0-9_.:%-]+$"  # a certificate can name no other


def hub_login(site_id: str) -> str:
    return site_id


def node_login(site_id: str, node_id: str) -> str:
    """No id holds an `@`, so no two nodes or hubs on one broker share a login."""
    return f"{node_id}@{site_id}"


class Broker(Section):
    host: str = Field(default="127.0.0.1", pattern=HOST_PATTERN)
    port: int = Field(default=PLAIN_PORT, ge=1, le=65535)
    tls: bool = False
    ca_file: SitePath | None = None  # the system's authorities if absent
    username: str | None = None  # each daemon's own login if absent
    password_file: SitePath | None = None  # `{login}` in it stands for the login
    cert_file: SitePath | None = None  # a client certificate; `{login}` as above
    key_file: SitePath | None = None  # its key, unless `cert_file` holds that too
    allow_plain_text: bool = False  # for a network that is private already, such as a VPN

    @model_validator(mode="before")
    @classmethod
    def _default_tls_and_port(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        tls = table.get("tls", cls._implies_tls(table))
        return {"tls": tls, "port": TLS_PORT if tls else PLAIN_PORT} | table

    @classmethod
    def _implies_tls(cls, table: dict[str, Any]) -> bool:
        return bool(table.get("ca_file") or table.get("cert_file")) or table.get("port") == TLS_PORT

    @model_validator(mode="after")
    def _requires_tls_for_password(self) -> Self:
        if self.ca_file and not self.tls:
            raise ValueError("has a ca_file but tls = false")
        if self.cert_file and not self.tls:
            raise ValueError("has a cert_file but tls = false")
        if self.key_file and not self.cert_file:
            raise ValueError("has a key_file but no cert_file")
        if self.password_file and not (self.tls or self.allow_plain_text or _is_local(self.host)):
            raise ValueError(f"would send a password to {self.host} unencrypted; set tls = true")
        return self

    @property
    def address(self) -> str:
        return f"broker {self.host}:{self.port}"

    def password_path(self, login: str) -> Path | None:
        return _for_login(self.password_file, login)

    def certificate_paths(self, login: str) -> tuple[Path | None, Path | None]:
        """The client certificate, and its key."""
        return _for_login(self.cert_file, login), _for_login(self.key_file, login)


class Uplink(Broker):
    """The control centre's broker. It lies across a public network, so TLS is the default."""

    host: str = Field(pattern=HOST_PATTERN)
    bins_only: bool = False

    @classmethod
    def _implies_tls(cls, table: dict[str, Any]) -> bool:
        local = _is_local(str(table.get("host")))
        return super()._implies_tls(table) or not (local or table.get("allow_plain_text"))


def _for_login(path: Path | None, login: str) -> Path | None:
    return path and Path(str(path).replace("{login}", login))


def _is_local(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
