"""Fetching a camera's latest picture. No error or log quotes the URL, which may hold a password."""

import logging
import ssl
import time
from contextlib import closing, suppress

import httpx

from roadside.errors import UserError
from roadside.site.camera import FETCH_S, Camera
from roadside.system.backoff import Backoff

MAX_BYTES = 30_000_000  # an 8K frame as a JPEG is under half of this
# The first wait after a refused login, and the longest. Cameras lock out a user who keeps trying.
REFUSED_WAIT_S = (120.0, 3600.0)
_MOST_REDIRECTS = 5
_ONE_STILL = "Name the camera's snapshot, not its video stream"

logging.getLogger("httpx").setLevel(logging.WARNING)  # it logs each URL


class SnapshotSource:
    def __init__(self, camera: Camera, timeout_s: float = FETCH_S) -> None:
        self._camera, self._timeout_s = camera, timeout_s
        self._tls = ssl.create_default_context()  # this machine's authorities, not httpx's own
        self._retry = Backoff(*REFUSED_WAIT_S)
        self._retry_at_s, self._refused_with = 0.0, 0

    def fetch(self) -> bytes:
        camera = self._camera
        if camera.url:
            content = self._download(camera.url.get_secret_value())
        elif camera.file and camera.file.is_file():  # opening a pipe would wait for ever
            with camera.file.open("rb") as file:
                content = file.read(MAX_BYTES + 1)
        else:
            remedy = "Check the path, and what writes it"
            raise UserError("camera", "its file does not exist", remedy)
        if len(content) > MAX_BYTES:
            raise UserError("camera", f"gives over {MAX_BYTES // 10**6} MB", _ONE_STILL)
        return content

    def _download(self, url: str) -> bytes:
        if time.monotonic() < self._retry_at_s:
            raise _refusal(self._refused_with)
        deadline_s = time.monotonic() + self._timeout_s
        try:
            with (
                # With no trust in the environment, no proxy gets the login.
                httpx.Client(verify=self._tls, timeout=self._timeout_s, trust_env=False) as client,
                closing(_get(client, httpx.URL(url))) as answer,
            ):
                self._check_status(answer)
                return self._read(answer, deadline_s)
        except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
            if _is_untrusted(error):
                remedy = "Add its certificate to this machine's authorities"
                raise UserError("camera", "cannot be trusted", remedy) from None
            raise UserError("camera", "does not answer", "Check its power, cable and url") from None

    def _check_status(self, answer: httpx.Response) -> None:
        if answer.status_code in (httpx.codes.UNAUTHORIZED, httpx.codes.FORBIDDEN):
            self._refused_with = answer.status_code
            # A stale challenge is no fault of the password's (RFC 7616, section 3.3).
            challenges = answer.headers.get("WWW-Authenticate", "").replace('"', "")
            if "stale=true" not in challenges.lower():
                self._retry_at_s = time.monotonic() + self._retry.wait_s
                self._retry.lengthen()
            raise _refusal(answer.status_code)
        if not answer.is_success:
            raise UserError("camera", f"answers with status {answer.status_code}", "Check its url")
        self._retry.reset()

    def _read(self, answer: httpx.Response, deadline_s: float) -> bytes:
        content = bytearray()
        for piece in answer.iter_raw():
            if time.monotonic() > deadline_s:
                cause = f"is still sending after {self._timeout_s:g} s"
                raise UserError("camera", cause, _ONE_STILL)
            content += piece
            if len(content) > MAX_BYTES:
                break
        return bytes(content)


def _refusal(status: int) -> UserError:
    cause = f"refuses the login, with status {status}"
    return UserError("camera", cause, "Check its url, user and password")


def _get(client: httpx.Client, url: httpx.URL) -> httpx.Response:
    """The login goes to the camera's own address alone, and only when that asks for it."""
    headers = {"Accept-Encoding": "identity"}
    request = client.build_request("GET", url.copy_with(userinfo=b""), headers=headers)
    for _ in range(1 + _MOST_REDIRECTS):
        answer = client.send(request, stream=True)
        is_own = (request.url.scheme, request.url.netloc) == (url.scheme, url.netloc)
        if answer.status_code == httpx.codes.UNAUTHORIZED and is_own and url.userinfo:
            answer.close()
            answer = client.send(_with_login(answer, url), stream=True)
        if not answer.next_request:
            break
        answer.close()
        request = answer.next_request
        request.headers.pop("Authorization", None)
    return answer


def _with_login(refusal: httpx.Response, url: httpx.URL) -> httpx.Request:
    """Answer the first Digest challenge that httpx can. Basic shows the password, so it is last."""
    request, login = refusal.request, (url.username, url.password)
    challenges = refusal.headers.get_list("WWW-Authenticate")
    for challenge in challenges:
        headers = [("WWW-Authenticate", challenge)]
        headers += [pair for pair in refusal.headers.multi_items() if pair[0] == "set-cookie"]
        flow = httpx.DigestAuth(*login).auth_flow(request)
        next(flow)
        # In turn: not Digest, an unknown algorithm, auth-int alone, and two kinds of bad syntax.
        with suppress(
            StopIteration, KeyError, NotImplementedError, httpx.ProtocolError, ValueError
        ):
            return flow.send(httpx.Response(refusal.status_code, headers=headers, request=request))
    if any(challenge.lower().startswith("basic") for challenge in challenges):
        return next(httpx.BasicAuth(*login).auth_flow(request))
    remedy = "Set it to Digest with SHA-256 or MD5, or to Basic"
    raise UserError("camera", "asks for a kind of login that passby does not have", remedy)


def _is_untrusted(error: BaseException | None) -> bool:
    while error and not isinstance(error, ssl.SSLCertVerificationError):
        error = error.__cause__ or error.__context__
    return error is not None
