"""Who may log in to Mosquitto, and use which topics: its password file and its access list."""

import hashlib
import secrets
from base64 import b64encode
from collections.abc import Mapping

from roadside.messages.asyncapi import message_types
from roadside.site import Site
from roadside.site.broker import CENTRE_LOGIN, hub_login, node_login

# As mosquitto_passwd does. The passwords are random, so more rounds would add no safety.
_ROUNDS, _SALT_BYTES = 101, 12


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


def access_list(site: Site) -> str:
    kinds = list(message_types())

    def topics(sender: str, node_id: str = "+") -> list[str]:
        return sorted({kind.topic_for(site.id, node_id) for kind in kinds if sender == kind.SENDER})

    everything = [f"passby/{site.id}/#"]
    rights = {
        hub_login(site.id): (topics("hub"), everything),
        CENTRE_LOGIN: (topics("subscriber"), everything),
    }
    for node in site.nodes:
        own = f"passby/{site.id}/nodes/{node.id}/#"
        rights[node_login(site.id, node.id)] = (topics("node", node.id), [own])
    lines = []
    for login, (writes, reads) in rights.items():
        lines += [f"user {login}", *(f"topic write {topic}" for topic in writes)]
        lines += [*(f"topic read {topic}" for topic in reads), ""]
    return "\n".join(lines)
