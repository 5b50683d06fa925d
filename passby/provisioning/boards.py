"""The folder that each board is installed from. It holds no other board's secrets."""

import secrets
import shlex
from collections.abc import Collection, Iterable
from pathlib import Path
from string import Template

from passby.provisioning.access import access_list, logins, password_file
from passby.provisioning.certificates import Authority
from roadside.errors import UserError
from roadside.mqtt.credentials import read_password
from roadside.site import Node, Site, load_site
from roadside.site.broker import CENTRE_LOGIN, hub_login, node_login
from roadside.storage.files import write_atomically
from roadside.system.shipped import shipped

Files = dict[str, bytes]
_EVERY_BOARD = "python3-pip python3-venv chrony"


def provision(site_file: Path, out: Path, replaced: Collection[str] = ()) -> list[Path]:
    """Secrets that exist are kept, except those of the `replaced` nodes."""
    site = load_site(site_file)
    ca_file = _require_installable(site, site_file)
    revoked = [node_login(site.id, site.node(node_id).id) for node_id in replaced]
    authority = Authority(ca_file, site.id)
    for login in logins(site):
        make_secret(site.broker.password_path(login), replace=login in revoked)
    make_secret(site.hub.web.token_file)

    boards = {out / "hub": _hub_files(site, site_file, authority)}
    boards |= {out / "nodes" / node.id: _node_files(site, site_file, node) for node in site.nodes}
    for folder, files in boards.items():
        for name, content in files.items():
            write_atomically(folder / name, content, 0o600)
    return list(boards)


def _require_installable(site: Site, site_file: Path) -> Path:
    broker = site.broker
    if not broker.ca_file or "{login}" not in str(broker.password_file) or broker.username:
        remedy = 'Set only host, ca_file and password_file = "secrets/{login}.password" in [broker]'
        raise UserError(site_file, "does not ask for TLS and a login for each board", remedy)
    if hub_login(site.id) == CENTRE_LOGIN:
        raise UserError(site_file, "has the control centre's login as its id", "Choose another id")
    if site.state_dir not in (site_file.absolute().parent / "state", Path("/var/lib/passby")):
        raise UserError(site_file, "has a state_dir that the services cannot write", "Leave it out")
    return broker.ca_file


def make_secret(path: Path | None, replace: bool = False) -> None:
    if path and (replace or not path.exists()):
        write_atomically(path, f"{secrets.token_urlsafe(24)}\n".encode(), 0o600)


def _hub_files(site: Site, site_file: Path, authority: Authority) -> Files:
    login, uplink = hub_login(site.id), site.uplink
    needs = [site.hub.web.token_file]
    if uplink:
        own = uplink.username or login
        needs += [uplink.ca_file, uplink.password_path(own), *uplink.certificate_paths(own)]
    certificate, key = authority.certify(site.broker.host)
    passwords = {login: read_password(site.broker, login) or "" for login in logins(site)}
    return _shared_files(site, site_file, login, needs) | {
        "board": board_variables("passby-hub", "mosquitto", hub=site.broker.host),
        "passby-hub.service": deployed("systemd/passby-hub.service"),
        "chrony.conf": deployed("chrony/hub.conf"),
        "mosquitto/passby.conf": deployed("mosquitto/passby.conf", port=site.broker.port),
        "mosquitto/broker.pem": certificate,
        "mosquitto/broker.key": key,
        "mosquitto/passwords": password_file(passwords).encode(),
        "mosquitto/acl": access_list(site).encode(),
    }


def _node_files(site: Site, site_file: Path, node: Node) -> Files:
    needs = [node.model, node.camera.model if node.camera else None]
    return _shared_files(site, site_file, node_login(site.id, node.id), needs) | {
        "board": board_variables(
            f"passby-node@{node.id}",
            "libportaudio2",
            "[camera]" if node.camera else "",
            hub=site.broker.host,
        ),
        "passby-node@.service": deployed("systemd/passby-node@.service"),
        "chrony.conf": deployed("chrony/node.conf", hub=site.broker.host),
    }


def _shared_files(site: Site, site_file: Path, login: str, needs: Iterable[Path | None]) -> Files:
    files = {name: deployed(name) for name in ("install.sh", "release.sh")}
    files["passby/site.toml"] = site_file.read_bytes()
    home = site_file.absolute().parent
    own = site.broker.password_path(login), *site.broker.certificate_paths(login)
    for path in filter(None, [site.broker.ca_file, *own, *needs]):
        if not path.is_relative_to(home) or ".." in path.relative_to(home).parts:
            remedy = "Move it beside the site file, and name it by a relative path"
            raise UserError(path, "is outside the site file's folder", remedy)
        files[f"passby/{path.relative_to(home).as_posix()}"] = path.read_bytes()
    return files


def board_variables(unit: str, package: str, extras: str = "", hub: str = "") -> bytes:
    """Shell variables for install.sh."""
    values = {
        "UNIT": unit,
        "PACKAGES": f"{_EVERY_BOARD} {package}",
        "PASSBY_EXTRAS": extras,
        "HUB": hub.lower(),
    }
    return "".join(f"{name}={shlex.quote(value)}\n" for name, value in values.items()).encode()


def deployed(name: str, **values: object) -> bytes:
    text = (shipped("deploy") / name).read_text()
    return (Template(text).substitute(values) if values else text).encode()
