"""Drawn stills of a road, and a camera that serves them."""

import io
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import cv2
import numpy as np
from PIL import Image

CARS = {"free": 4, "busy": 25, "Very_Congested": 90}


def road(cars, seed=0):
    """Four lanes on the right, and a verge on the left that never changes."""
    verge = np.random.default_rng(0).uniform(30, 150, (40, 20))
    picture = np.full((240, 320), 120.0)
    picture[:, :120] = cv2.resize(verge, (120, 240))
    picture[:, 120::50] = 220
    rng = np.random.default_rng([seed, cars])
    for place in rng.choice(120, cars, replace=False):
        top, left = 16 * (place // 8) + rng.integers(3), 126 + 24 * (place % 8) + rng.integers(4)
        picture[top : top + 11, left : left + 14] = rng.choice([25, 60, 200, 235])
    return (picture + rng.normal(0, 2, picture.shape)).clip(0, 255).astype(np.uint8)


def encoded(picture, kind="JPEG", **options):
    image = picture if isinstance(picture, Image.Image) else Image.fromarray(picture)
    content = io.BytesIO()
    image.save(content, kind, **options)
    return content.getvalue()


def write_stills(folder, seeds):
    for label, cars in CARS.items():
        (folder / label).mkdir(parents=True)
        for seed in seeds:
            (folder / label / f"{seed}.jpg").write_bytes(encoded(road(cars, seed)))
    return folder


def reply(request, content=b"", status=200, **headers):
    request.send_response(status)
    for name, value in headers.items():
        request.send_header(name.replace("_", "-"), value)
    request.end_headers()
    request.wfile.write(content)


@contextmanager
def web_camera(answer):
    """Gives `host:port` of a server that calls `answer(request)`."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            with suppress(ConnectionError):
                answer(self)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
