"""Who may log in to Mosquitto, and use which topics: its password file and its access list."""

import hashlib
import secrets
from base64 import b64encode
from collections.abc import Iterable, Mapping

from roadside.messages.asyncapi import message_types
from roadside.site import Site
from roadside.site.broker import CENTRE_LOGIN, hub_login, node_login

# As mosquitto_passwd does. The passwords are random, so more rounds would add no safety.
_ROUNDS, _SALT_BYTES = 101, 12
_KINDS = list(message_types())


def logins(site: Site) -> list[str]:
    return [hub_login(site.id), CENTRE_LOGIN, *(node_login(site.id, n.id) for n in site.nodes)]


def password_file(passwords: Mapping[str, str]) -> str:
    lines = []
    for login, password in passwords.items():
        salt = secrets.token_bytes(_SALT_BYTES)
        digest = hashlib.pbkdf2_hmac("sha512", password.encode(), salt, _ROUNDS)
        lines.append(
            f"{login}:$7${_ROUNDS}${b64encode(salt).decode()}${b64encode(digest).decode()}\n"
        )
    return "".join(lines)


def centre_access_list(site_ids: Iterable[str]) -> str:
    """For the centre's broker. A hub sends it nothing that is under `nodes/`."""
    rights = {CENTRE_LOGIN: (_topics("subscriber", "+"), ["passby/#"])}
    for site_id in site_ids:
        writes = [topic for topic in _topics("hub", site_id) if "+" not in topic]
        rights[hub_login(site_id)] = (writes, [f"passby/{site_id}/#"])
    return _listed(rights)


def access_list(site: Site) -> str:
    everything = [f"passby/{site.id}/#"]
    rights = {
        hub_login(site.id): (_topics("hub", site.id), everything),
        CENTRE_LOGIN: (_topics("subscriber", site.id), everything),
    }
    for node in site.nodes:
        own = f"passby/{site.id}/nodes/{node.id}/#"
        rights[node_login(site.id, node.id)] = (_topics("node", site.id, node.id), [own])
    return _listed(rights)


def _topics(sender: str, site_id: str, node_id: str = "+") -> list[str]:
    return sorted({kind.topic_for(site_id, node_id) for kind in _KINDS if sender == kind.SENDER})


def _listed(rights: Mapping[str, tuple[list[str], list[str]]]) -> str:
    """From the topics that each login writes and reads."""
    lines = []
    for login, (writes, reads) in rights.items():
        lines += [f"user {login}", *(f"topic write {topic}" for topic in writes)]
        lines += [*(f"topic read {topic}" for topic in reads), ""]
    return "\n".join(lines)
