"""The control centre's server, and what each site needs to reach it.

The folder is the record: a site may log in for as long as it has a folder under `sites`.
"""

import re
from collections.abc import Collection, Iterable
from pathlib import Path
from urllib.parse import urlsplit

import tomli_w

from central_hub.centre.store.address import is_url
from passby.provisioning.access import centre_access_list, password_file
from passby.provisioning.boards import Files, board_variables, deployed, make_secret
from passby.provisioning.certificates import Authority
from roadside.errors import UserError
from roadside.mqtt.credentials import read_password
from roadside.site import load_site
from roadside.site.broker import CENTRE_LOGIN, HOST_PATTERN, TLS_PORT, Broker, hub_login
from roadside.site.section import NAME_PATTERN
from roadside.storage.files import write_atomically

_STORE_FILE = "/var/lib/passby/centre.db"
_UNITS = "passby-collect", "passby-centre"
_SITE_CA, _SITE_PASSWORD = "uplink/ca.pem", "uplink/password"


def provision_centre(
    host: str,
    sites: Iterable[str],
    out: Path,
    replaced: Collection[str] = (),
    store: str | None = None,
) -> list[Path]:
    """`sites` are ids or site files to add. Secrets that exist are kept, except the `replaced`."""
    if not re.fullmatch(HOST_PATTERN, host):
        raise UserError(host, "is not a host name or address", "Give the one that hubs will use")
    known = {path.parent.parent.name for path in out.glob(f"sites/*/{_SITE_PASSWORD}")}
    site_ids = sorted(set(map(_site_id, (*known, *sites))))
    if unknown := set(replaced) - set(site_ids):
        raise UserError(out, f"has no site {min(unknown)!r}", "Give --replace the id of one")
    settings_file = out / "server/passby/centre.env"
    settings = (
        _settings(store) if store or not settings_file.exists() else settings_file.read_bytes()
    )

    ca_file = out / "tls/ca.pem"
    authority = Authority(ca_file, CENTRE_LOGIN)
    secrets = {name: out / "secrets" / name for name in ("centre.password", "web.token")}
    paths = {CENTRE_LOGIN: secrets["centre.password"]}
    for path in secrets.values():
        make_secret(path)
    uplink = {"uplink": {"host": host, "ca_file": _SITE_CA, "password_file": _SITE_PASSWORD}}
    for site_id in site_ids:
        folder = out / "sites" / site_id
        paths[hub_login(site_id)] = folder / _SITE_PASSWORD
        make_secret(folder / _SITE_PASSWORD, replace=site_id in replaced)
        _write(
            folder, {_SITE_CA: ca_file.read_bytes(), "uplink.toml": tomli_w.dumps(uplink).encode()}
        )

    passwords = {
        login: read_password(Broker(password_file=path), login) or ""
        for login, path in paths.items()
    }
    certificate, key = authority.certify(host)
    extras = "[postgres]" if b"=postgres" in settings else ""
    files = {name: deployed(name) for name in ("install.sh", "release.sh")}
    files |= {f"{unit}.service": deployed(f"systemd/{unit}.service") for unit in _UNITS}
    files |= {f"passby/{name}": path.read_bytes() for name, path in secrets.items()}
    files |= {
        "board": board_variables(" ".join(_UNITS), "mosquitto", extras),
        "mosquitto-files.conf": deployed("systemd/mosquitto-files.conf"),
        "passby/centre.env": settings,
        "passby/centre-ca.pem": ca_file.read_bytes(),
        "mosquitto/passby.conf": deployed("mosquitto/passby.conf", port=TLS_PORT),
        "mosquitto/broker.pem": certificate,
        "mosquitto/broker.key": key,
        "mosquitto/passwords": password_file(passwords).encode(),
        "mosquitto/acl": centre_access_list(site_ids).encode(),
    }
    _write(out / "server", files)
    return [out / "server", *(out / "sites" / site_id for site_id in site_ids)]


def _site_id(site: str) -> str:
    site_id = load_site(Path(site)).id if site.lower().endswith(".toml") else site
    if not re.fullmatch(NAME_PATTERN, site_id):
        raise UserError(site, "is neither a site's id nor a .toml file", "Give one of those")
    if hub_login(site_id) == CENTRE_LOGIN:
        raise UserError(site, "has the control centre's login as its id", "Choose another id")
    return site_id


def _settings(store: str | None) -> bytes:
    if store and not (is_url(store) and re.fullmatch(r"postgres(ql)?://[^\s'\"\\$]*", store)):
        raise UserError("--store", "is not a PostgreSQL URL", "Write one like postgresql:///passby")
    if store and (urlsplit(store).password or "password=" in store):
        remedy = "Put it in /var/lib/passby/.pgpass on the server"
        raise UserError("--store", "holds a password, which every user there could see", remedy)
    return f"STORE={store or _STORE_FILE}\n".encode()


def _write(folder: Path, files: Files) -> None:
    """A thousand sites' files are mostly unchanged, and each write waits for the disk."""
    for name, content in files.items():
        if not ((folder / name).exists() and (folder / name).read_bytes() == content):
            write_atomically(folder / name, content, 0o600)
