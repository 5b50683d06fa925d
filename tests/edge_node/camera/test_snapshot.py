import base64
import os
import threading
import time
import traceback

import pytest

from edge_node.camera.snapshot import fetch_snapshot
from roadside.errors import UserError
from roadside.site import load_site
from roadside.site.camera import Camera
from tests.inputs.drawn_stills import reply, web_camera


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
