"""A commented site file to start from."""

import re
from pathlib import Path
from string import Template

from passby.offline.options import OptionError
from roadside.errors import UserError
from roadside.site.broker import HOST_PATTERN
from roadside.site.section import NAME_PATTERN
from roadside.storage.files import write_atomically
from roadside.system.shipped import shipped

_NODE = """
[[nodes]]
id = "n{number}"
position_m = {position_m}
side = "{side}"
microphone = {{ device = "USB Audio", channel = 1 }}
# geophone = {{ serial = "/dev/serial/by-id/usb-adc", channel = 1 }}
"""


def write_site_file(site_file: Path, site_id: str, nodes: int, spacing: float, hub: str) -> Path:
    if not re.fullmatch(NAME_PATTERN, site_id):
        raise OptionError("--id", "is not valid", "Use 1 to 64 letters, digits, '-', '_' or '.'")
    if not re.fullmatch(HOST_PATTERN, hub):
        raise OptionError("--hub", "is not valid", "Use an IP address, or a host name in ASCII")
    if site_file.suffix.lower() != ".toml":
        site_file /= "site.toml"
    if site_file.exists():
        raise UserError(site_file, "exists already", "Edit it, or name another file")
    text = Template((shipped("deploy") / "site.toml").read_text()).substitute(site=site_id, hub=hub)
    for index in range(nodes):
        side = "right" if index % 2 else "left"
        text += _NODE.format(number=index + 1, position_m=round(index * spacing, 2), side=side)
    write_atomically(site_file, text.encode())
    return site_file
