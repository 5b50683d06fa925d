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
    with _bind(site.hub.web) as listener:
        # Connections inherit this. Without it, a short answer waits 40 ms for an ack.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        host, port = listener.getsockname()[:2]
        url = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
        with suppress(OSError):  # with a full disk, the page is needed most
            write_atomically(url_file(site), f"{url}\n".encode())
        try:
            yield listener, url
        finally:
            url_file(site).unlink(missing_ok=True)


def _bind(web: WebSettings) -> socket.socket:
    host, family = str(web.address), socket.AF_INET6 if web.address.version == 6 else socket.AF_INET
    if web.port is None:
        with suppress(OSError):
            return socket.create_server((host, USUAL_PORT), family=family)
    try:
        return socket.create_server((host, web.port or 0), family=family)
    except OSError as error:
        remedy = "Stop what uses the port, or change `address` or `port` under [hub.web]"
        raise UserError("the page", str(error.strerror), remedy) from error
