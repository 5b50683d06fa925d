"""A proxy that ends TLS in front of a local server, and passes every byte on."""

import select
import socket
import socketserver
import ssl
import threading
from contextlib import contextmanager, suppress

from testkit.certificates import certify

_PIECE_BYTES = 1 << 16  # more than a TLS record, so that none waits unseen by select


@contextmanager
def tls_proxy(folder, port):
    """Gives its URL."""
    certify(folder)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(folder / "broker.pem", folder / "broker.key")

    def relay(client, *_):
        with (
            suppress(OSError),
            context.wrap_socket(client, server_side=True) as outer,
            socket.create_connection(("127.0.0.1", port)) as inner,
        ):
            other = {outer: inner, inner: outer}
            while piece := (ready := select.select(other, [], [])[0][0]).recv(_PIECE_BYTES):
                other[ready].sendall(piece)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), relay) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=(0.05,)).start()
        try:
            yield f"https://127.0.0.1:{server.server_address[1]}/"
        finally:
            server.shutdown()
