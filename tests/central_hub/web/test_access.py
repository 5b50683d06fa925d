import socket
import time
from contextlib import ExitStack

import pytest

from central_hub.store.votes import add_votes
from central_hub.web import address
from central_hub.web.guard import read_token
from central_hub.web.server import MOST_BODY_BYTES
from roadside.errors import UserError
from roadside.messages.hub_status import HubStatus
from testkit.brokers import free_port, wait_until
from testkit.hubs import count, hub_thread, write_site
from testkit.made_votes import MadeVehicle, make_votes
from testkit.pages import ANY_PORT, fetch, page_url

TOKEN = "0123456789abcdef-token"


@pytest.mark.parametrize("where", ["0.0.0.0", "::", "192.0.2.7"])
def test_an_address_that_others_can_reach_needs_a_token(tmp_path, where):
    with pytest.raises(UserError, match="needs a token_file"):
        write_site(tmp_path, "", more=f'[hub.web]\naddress = "{where}"')


@pytest.mark.parametrize("content", [b"", b"short\n", b"\xff" * 20, b"two lines\nof ten or so"])
def test_a_weak_token_is_refused(tmp_path, content):
    (tmp_path / "token").write_bytes(content)
    with pytest.raises(UserError, match="openssl rand"):
        read_token(tmp_path / "token")


def test_without_a_token_only_this_machines_own_pages_and_programs_are_served(served):
    own = served.url.rstrip("/")
    assert own.startswith("http://127.0.0.1:")
    cases = [
        ({}, 200),
        ({"Host": "localhost:9000"}, 200),  # through a tunnel
        ({"Host": "[::1]"}, 200),
        ({"Host": "rebound.example:8470"}, 403),
        ({"Host": "127.0.0.1.rebound.example"}, 403),
        ({"Origin": own}, 200),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "empty"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "iframe"}, 403),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),  # a link
    ]
    assert [(sent, fetch(served.url, sent)[0]) for sent, _ in cases] == cases
    a_form = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}
    assert fetch(served.url, a_form, b"label=bus")[0] == 403
    assert "frame-ancestors 'none'" in fetch(served.url)[1]["Content-Security-Policy"]
    assert fetch(served.url + "static/%2e%2e/guard.py")[0] == 404


def test_with_a_token_nothing_of_the_site_is_served_without_it(serve, tmp_path):
    (tmp_path / "token").write_text(f"{TOKEN}\r\n", encoding="utf-8-sig")
    with serve(more=f'{ANY_PORT}token_file = "token"') as served:
        right = {"Authorization": f"Bearer {TOKEN}", "Host": "hub.example"}
        wrong = [{}, {"Authorization": "Bearer é"}, {"Cookie": f"passby-{served.site.id}=1"}]
        for path in "", "api/status", "api/vehicles", "metrics", "static/live.js":
            assert fetch(served.url + path, right)[0] == 200
            assert {fetch(served.url + path, sent)[0] for sent in wrong} == {401}
        assert fetch(served.url + "static/style.css/../live.js")[0] == 401

        login = served.url + "login"
        assert "Set-Cookie" not in fetch(login, body=b"token=wrong")[1]
        assert fetch(login, {"Content-Length": MOST_BODY_BYTES + 1}, b"")[0] == 413
        for asked, given in [
            ("/tally", "/tally"),
            ("//a.example", "/a.example"),
            ("/%5Ca", "/%5Ca"),
        ]:
            answer = fetch(f"{login}?next={asked}", body=f"token={TOKEN}".encode())
            assert answer[1]["Location"] == given
        cookie = fetch(login, body=f"token={TOKEN}".encode())[1]["Set-Cookie"]
        assert "HttpOnly" in cookie and TOKEN not in cookie
        signed_in = {"Cookie": cookie.split(";")[0]}
        assert fetch(served.url, signed_in)[0] == 200
        assert fetch(served.url, signed_in | {"Origin": "http://other.example"}, b"x")[0] == 403


def test_a_second_hub_on_the_machine_takes_another_port(serve, monkeypatch):
    monkeypatch.setattr(address, "USUAL_PORT", free_port())
    with serve(more="") as first, serve(more="") as second:
        assert first.url == f"http://127.0.0.1:{address.USUAL_PORT}/"
        assert [hub.json("api/site")["id"] for hub in (first, second)] == [
            first.site.id,
            second.site.id,
        ]
    assert not address.url_file(first.site).exists()


def test_counting_goes_on_while_the_chosen_port_is_busy(tmp_path, mosquitto):
    with ExitStack() as stack:
        taken = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        port = taken.getsockname()[1]
        site, _ = write_site(tmp_path, mosquitto.toml, more=f"[hub.web]\nport = {port}")
        statuses = stack.enter_context(mosquitto.collect(site.id, HubStatus))
        db = stack.enter_context(hub_thread(site))
        wait_until(lambda: any("in use" in str(status.faults) for status in statuses))
        add_votes(db, make_votes(site, [MadeVehicle(10)], start_s=time.time() - 100))
        wait_until(lambda: count(db, "vehicles") == 1)
        taken.close()
        assert page_url(site) == f"http://127.0.0.1:{port}/"
        assert fetch(page_url(site))[0] == 200
