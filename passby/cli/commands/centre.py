from pathlib import Path

import click

from passby.cli.options import PATH, option


@click.command()
@click.argument("store", metavar="FILE|postgresql://...")
@option("--address", str, "127.0.0.1", "To listen on. Any other needs --token-file.")
@option("--port", click.IntRange(0, 65535), None, "[default: 8471, or else a free one]")
@option("--token-file", PATH, None, "A file that holds the token for signing in.")
def command(store: str, address: str, port: int | None, token_file: Path | None) -> None:
    """Serve the fleet page and metrics for all sites.

    It shows what `passby collect` has stored, and runs until SIGTERM or Ctrl-C.

    \b
    Examples:
      passby centre centre.db
      passby centre postgresql:///passby --address 0.0.0.0 --token-file web.token
    """
    from pydantic import ValidationError

    from central_hub.centre.web.server import CentreServer
    from passby.offline.options import OptionError
    from roadside.site.hub import WebSettings
    from roadside.system.service import become_service

    try:
        web = WebSettings.model_validate(
            {"address": address, "port": port, "token_file": token_file}
        )
    except ValidationError as error:
        cause = error.errors()[0]["msg"].removeprefix("Value error, ")
        remedy = "Give an IP address, and --token-file if other machines can reach it"
        raise OptionError("--address", cause, remedy) from None
    stop = become_service()
    CentreServer(store, web).run(stop)
