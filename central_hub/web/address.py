"""The server's socket, and the file that tells others where it is."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from roadside.errors import UserError
from roadside.site import Site
from roadside.site.hub import WebSettings
from roadside.storage.files import write_atomically

USUAL_PORT = 8470


def url_file(site: Site) -> Path:
    """Holds the page's address while the hub runs."""
    return site.state_dir / f"{site.id}.url"


@contextmanager
def listening(site: Site) -> Iterator[tuple[socket.socket, str]]:
    """The socket, and its URL."""
    with bind(site.hub.web, USUAL_PORT, "`address` or `port` under [hub.web]") as listener:
        url = url_of(listener)
        with suppress(OSError):  # with a full disk, the page is needed most
            write_atomically(url_file(site), f"{url}\n".encode())
        try:
            yield listener, url
        finally:
            url_file(site).unlink(missing_ok=True)


def bind(web: WebSettings, usual_port: int, settings: str) -> socket.socket:
    """With no port given, the usual one or else a free one. `settings` names where it is given."""
    host, family = str(web.address), socket.AF_INET6 if web.address.version == 6 else socket.AF_INET
    listener = None
    if web.port is None:
        with suppress(OSError):
            listener = socket.create_server((host, usual_port), family=family)
    try:
        listener = listener or socket.create_server((host, web.port or 0), family=family)
    except OSError as error:
        remedy = f"Stop what uses the port, or change {settings}"
        raise UserError("the page", str(error.strerror), remedy) from error
    # Connections inherit this. Without it, a short answer waits 40 ms for an ack.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
