import base64
import hashlib
import logging
import os
import threading
import time
import traceback
from types import SimpleNamespace
from urllib.request import parse_http_list, parse_keqv_list

import pytest

from edge_node.camera import snapshot
from edge_node.camera.snapshot import REFUSED_WAIT_S, SnapshotSource
from roadside.errors import UserError
from roadside.site import load_site
from roadside.site.camera import Camera
from tests.inputs.drawn_stills import reply, web_camera


def fetch_snapshot(*settings):
    return SnapshotSource(*settings).fetch()


def at(host, password="s3cret"):
    return Camera(url=f"http://admin:{password}@{host}/still?key=s3cret", model="m.onnx")


@pytest.mark.parametrize(
    ("challenge", "sign"),
    [
        ('Basic realm="cam"', "Basic " + base64.b64encode(b"admin:a/b@c").decode()),
        ('Digest realm="cam", nonce="1", qop="auth"', 'Digest username="admin"'),
    ],
)
def test_a_camera_gets_the_login_that_it_asks_for(challenge, sign):
    def answer(request):
        if request.headers.get("Authorization", "").startswith(sign):
            reply(request, b"picture")
        else:
            reply(request, status=401, WWW_Authenticate=challenge)

    with web_camera(answer) as host:
        assert fetch_snapshot(at(host, "a%2Fb@c")) == b"picture"


def digest_camera(algorithms, logins):
    """Checks a login by RFC 7616, section 3.4.1. `/still` leads on to `/picture`."""

    def is_right(request):
        given = parse_keqv_list(parse_http_list(logins[-1].removeprefix("Digest ")))

        def hashed(*parts):
            name = given["algorithm"].replace("-", "")
            return hashlib.new(name, ":".join(parts).encode()).hexdigest()

        secret, target = hashed("admin", "cam", "s3cret"), hashed("GET", request.path)
        return given["response"] == hashed(
            secret, "n", given["nc"], given["cnonce"], "auth", target
        )

    def answer(request):
        if login := request.headers.get("Authorization"):
            logins.append(login)
        if not login or not is_right(request):
            request.send_response(401)
            request.send_header("WWW-Authenticate", 'Basic realm="cam"')
            for name in algorithms:
                challenge = f'Digest realm="cam", nonce="n", qop="auth", algorithm={name}'
                request.send_header("WWW-Authenticate", challenge)
            request.end_headers()
        elif request.path == "/picture":
            reply(request, b"picture")
        else:
            reply(request, status=302, Location="/picture")

    return web_camera(answer)


@pytest.mark.parametrize("algorithms", [["SHA-256"], ["MD5"], ["SHA-512-256", "SHA-256", "MD5"]])
def test_a_digest_login_is_accepted_and_not_logged(algorithms, caplog):
    caplog.set_level(logging.INFO)
    with digest_camera(algorithms, []) as host:
        assert fetch_snapshot(at(host)) == b"picture"
    assert "s3cret" not in caplog.text


def test_a_wrong_password_is_sent_once_and_then_ever_more_rarely(monkeypatch):
    logins, tried_s = [], []
    with digest_camera(["SHA-256"], logins) as host:
        source = SnapshotSource(at(host, "wrong"))
        for now_s in range(0, 1000, 10):
            monkeypatch.setattr(snapshot, "time", SimpleNamespace(monotonic=now_s.__float__))
            with pytest.raises(UserError, match="refuses the login"):
                source.fetch()
            tried_s += [now_s] * (len(logins) - len(tried_s))
    assert tried_s == [waits * REFUSED_WAIT_S[0] for waits in (0, 1, 3, 7)]


def test_an_unknown_kind_of_login_is_named():
    with (
        web_camera(lambda request: reply(request, status=401, WWW_Authenticate="NTLM")) as host,
        pytest.raises(UserError, match="kind of login"),
    ):
        fetch_snapshot(at(host))


def test_a_login_does_not_follow_a_redirect_to_another_server():
    logins = []

    def other(request):
        logins.append(request.headers.get("Authorization"))
        reply(request, status=401, WWW_Authenticate='Basic realm="cam"')

    def camera(request):
        if "Authorization" in request.headers:
            reply(request, status=302, Location=f"http://{elsewhere}/")
        else:
            reply(request, status=401, WWW_Authenticate='Basic realm="cam"')

    with web_camera(other) as elsewhere, web_camera(camera) as host, pytest.raises(UserError):
        fetch_snapshot(at(host))
    assert logins == [None]


def endless(piece, pause_s):
    def answer(request):
        reply(request)
        while True:
            request.wfile.write(piece)
            time.sleep(pause_s)

    return answer


@pytest.mark.parametrize(
    ("answer", "timeout_s", "cause"),
    [
        (lambda request: threading.Event().wait(2), 0.2, "does not answer"),
        (endless(b"x", 0.01), 0.3, "still sending|does not answer"),
        (endless(bytes(1 << 20), 0), 60, "over 30 MB"),
        (lambda request: reply(request, status=403), 60, "403"),
        (lambda request: request.wfile.write(request.path.encode()), 60, "does not answer"),
    ],
    ids=["stalled", "trickling", "streaming", "refusing", "echoing"],
)
def test_an_error_from_a_camera_does_not_show_its_password(answer, timeout_s, cause):
    with web_camera(answer) as host, pytest.raises(UserError, match=cause) as raised:
        fetch_snapshot(at(host), timeout_s)
    assert "s3cret" not in "".join(traceback.format_exception(raised.value)) + repr(at(host))


def test_a_pipe_is_not_waited_for(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(UserError):
        fetch_snapshot(Camera(file=tmp_path / "pipe", model="m.onnx"))


@pytest.mark.parametrize("url", ["rtsp://a:s3cret@cam/", "http://a:s3cret/x@cam/", "a:s3cret@cam"])
def test_a_bad_url_is_refused_without_being_quoted(url, tmp_path):
    path = tmp_path / "site.toml"
    path.write_text(f'id = "a"\n[[nodes]]\nid = "n1"\ncamera = {{ url = "{url}", model = "m" }}')
    with pytest.raises(UserError, match=r"camera\.url") as raised:
        load_site(path)
    assert "s3cret" not in str(raised.value)
