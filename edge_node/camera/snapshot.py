"""Fetching a camera's latest picture. No error quotes the URL, which may hold a password."""

import ssl
import time
from http.client import HTTPException
from urllib import request
from urllib.error import HTTPError
from urllib.parse import unquote, urlsplit

from roadside.errors import UserError
from roadside.site.camera import FETCH_S, Camera

MAX_BYTES = 30_000_000  # an 8K frame as a JPEG is under half of this
_PIECE_BYTES = 1 << 16
_ONE_STILL = "Name the camera's snapshot, not its video stream"


def fetch_snapshot(camera: Camera, timeout_s: float = FETCH_S) -> bytes:
    if camera.url:
        content = _download(camera.url.get_secret_value(), timeout_s)
    elif camera.file and camera.file.is_file():  # opening a pipe would wait for ever
        with camera.file.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    else:
        raise UserError("camera", "its file does not exist", "Check the path, and what writes it")
    if len(content) > MAX_BYTES:
        raise UserError("camera", f"gives over {MAX_BYTES // 10**6} MB", _ONE_STILL)
    return content


def _download(url: str, timeout_s: float) -> bytes:
    deadline_s = time.monotonic() + timeout_s
    content = bytearray()
    opener, bare_url = _opener(url)
    try:
        with opener.open(bare_url, timeout=timeout_s) as answer:
            while len(content) <= MAX_BYTES and (piece := answer.read1(_PIECE_BYTES)):
                if time.monotonic() > deadline_s:
                    cause = f"is still sending after {timeout_s:g} s"
                    raise UserError("camera", cause, _ONE_STILL)
                content += piece
    except HTTPError as error:
        error.close()
        remedy = "Check its url, user and password"
        raise UserError("camera", f"answers with status {error.code}", remedy) from None
    except (OSError, HTTPException, ValueError) as error:
        if isinstance(getattr(error, "reason", None), ssl.SSLCertVerificationError):
            remedy = "Add its certificate to this machine's authorities"
            raise UserError("camera", "cannot be trusted", remedy) from None
        raise UserError("camera", "does not answer", "Check its power, cable and url") from None
    return bytes(content)


def _opener(url: str) -> tuple[request.OpenerDirector, str]:
    """The login goes to this host alone, when it asks, and by way of no proxy."""
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2]
    logins = request.HTTPPasswordMgrWithDefaultRealm()
    if parts.username is not None:
        login = unquote(parts.username), unquote(parts.password or "")
        logins.add_password(None, f"{parts.scheme}://{host}/", *login)
    opener = request.build_opener(
        request.ProxyHandler({}),
        request.HTTPDigestAuthHandler(logins),
        request.HTTPBasicAuthHandler(logins),
    )
    return opener, parts._replace(netloc=host).geturl()
