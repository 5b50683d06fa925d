"""The options that tell a control centre's command where the broker is."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from passby.cli.options import PATH, together
from roadside.errors import UserError

if TYPE_CHECKING:
    from roadside.mqtt.link import Link

broker_options = together(
    click.option("--site", "site_file", type=PATH, help="Use this site file's uplink, or broker."),
    click.option("--host", help="The broker.  [default: 127.0.0.1]"),
    click.option("--port", type=click.IntRange(1, 65535), help="[default: 8883 with TLS, or 1883]"),
    click.option("--tls/--no-tls", default=None, help="[default: TLS, except to this machine]"),
    click.option("--ca-file", type=PATH, help="The broker's certificate authority."),
    click.option("--username", help="[default: centre, or the site file's]"),
    click.option("--password-file", type=PATH, help="A file that holds the password."),
    click.option(
        "--cert-file", type=PATH, help="A client certificate, if the broker asks for one."
    ),
    click.option("--key-file", type=PATH, help="Its key.  [default: in the same file]"),
)


def link_to_every_site(site_file: Path | None, **options: Any) -> "Link":
    from pydantic import ValidationError

    from roadside.mqtt.link import EVERY_SITE, Link
    from roadside.site import load_site
    from roadside.site.broker import CENTRE_LOGIN, Uplink, hub_login

    settings: dict[str, Any] = {"host": "127.0.0.1"}
    if site_file:
        site = load_site(site_file)
        broker = site.uplink or site.broker
        settings = broker.model_dump()
        is_hubs_password = broker.password_file and "{login}" not in str(broker.password_file)
        if is_hubs_password and not options["password_file"]:
            settings["username"] = broker.username or hub_login(site.id)
    settings |= {name: value for name, value in options.items() if value is not None}
    try:
        return Link(Uplink.model_validate(settings), EVERY_SITE, CENTRE_LOGIN)
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise UserError(f"broker {settings['host']}", cause, "Check --host and --tls") from error
