"""A hub with its web server, nodes that only report, and Chromium."""

import json
import shutil
import time
import urllib.request
from contextlib import contextmanager
from dataclasses import dataclass
from sqlite3 import Connection

from playwright.sync_api import expect, sync_playwright

from central_hub.fusion.corrections import Entry
from central_hub.store.database import transaction
from central_hub.store.listening import add_listening
from central_hub.store.vehicles import put_entry
from central_hub.web.address import url_file
from roadside.messages.listening import Listening
from roadside.messages.message import utc
from roadside.messages.node_status import NodeStatus, SensorStatus
from roadside.messages.vehicle import Vehicle
from roadside.mqtt.link import Link
from roadside.site import Site
from testkit.brokers import wait_until
from testkit.hubs import hub_thread, write_site

ANY_PORT = "[hub.web]\nport = 0\n"


def page_url(site):
    """Of a hub that has been started."""
    wait_until(url_file(site).exists)
    return url_file(site).read_text().strip()


def fetch(url, headers=None, body=None):
    """The status, headers and text of the answer, with no proxy, and no redirect followed."""
    opener = urllib.request.OpenerDirector()
    opener.add_handler(urllib.request.HTTPHandler())
    with opener.open(urllib.request.Request(url, body, headers or {}), timeout=60) as answer:
        return answer.status, answer.headers, answer.read().decode()


@dataclass
class Served:
    site: Site
    db: Connection
    url: str
    link: Link

    def json(self, path):
        status, _, text = fetch(self.url + path)
        assert status == 200, text
        return json.loads(text)

    def report(self, node, state="ok", fault=None, **fields):
        """Publish a node's status."""
        sensors = {"microphone": SensorStatus(state=state, fault=fault, level_db=-41.0)}
        since = utc(0) if state in ("ok", "clipping") else None
        fields = {"online": True, "listening_since": since, "sensors": sensors} | fields
        self.link.publish(NodeStatus(node=node, **fields))

    def store(self, *vehicles):
        with transaction(self.db):
            for vehicle in vehicles:
                put_entry(self.db, Entry(vehicle, (), vehicle.time.timestamp()))

    def listened(self, start_s, end_s):
        add_listening(
            self.db,
            [
                Listening(
                    id=str(at_s),
                    span=str(at_s),
                    node=node.id,
                    time=utc(at_s),
                    duration_s=min(900, end_s - at_s),
                )
                for at_s in range(start_s, end_s, 900)
                for node in self.site.nodes
            ],
        )


def a_vehicle(id, time_s=None, **fields):
    usual = {"label": "car", "confidence": 0.9, "speed_kmh": 50, "direction": "forward"}
    return Vehicle(id=id, time=utc(time_s or time.time()), nodes=("n1",), **usual | fields)


@contextmanager
def serving(folder, mosquitto, more=ANY_PORT, **site_options):
    site, _ = write_site(folder, mosquitto.toml, more=more, **site_options)
    with hub_thread(site) as db, mosquitto.link(site.id) as link:
        yield Served(site, db, page_url(site), link)


@contextmanager
def chromium():
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@contextmanager
def visiting(browser, url, width=1280, height=720, **options):
    """A page that must raise no error, break no policy, and ask nothing of another server."""
    troubles = []
    with browser.new_context(viewport={"width": width, "height": height}, **options) as context:
        page, origin = context.new_page(), "/".join(url.split("/")[:3])
        page.on("pageerror", lambda error: troubles.append(error.stack))
        page.on("console", lambda line: "Policy" in line.text and troubles.append(line.text))
        page.on("request", lambda sent: sent.url.startswith(origin) or troubles.append(sent.url))
        page.goto(url)
        yield page
    assert not troubles
