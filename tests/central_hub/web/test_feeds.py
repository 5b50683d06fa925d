import json
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

import jsonschema
import pytest
from prometheus_client.parser import text_string_to_metric_families

from central_hub.store.bins import put_bin
from central_hub.web.metrics import HELP
from roadside.messages.asyncapi import asyncapi_document
from roadside.messages.bin import Bin
from roadside.messages.message import Message, utc
from testkit.brokers import wait_until
from testkit.harness import ROOT
from testkit.hubs import Process, a_vote
from testkit.pages import a_vehicle, fetch

SUBSCRIBER, CATCH_UP = re.findall(r"```python\n(.*?)```", (ROOT / "docs/web.md").read_text(), re.S)


def test_paging_misses_nothing_that_changes_meanwhile(served):
    stored = {str(n): a_vehicle(str(n), 1000 + n) for n in range(25)}
    served.store(*stored.values())
    changes = [
        a_vehicle("3", 1003, revision=2, label="bus"),  # read already
        a_vehicle("20", 1020, revision=2, withdrawn=True),  # not yet read
        a_vehicle("late", 500),
    ]
    copy, page = {}, {"cursor": 0, "more": True}
    while page["more"]:
        page = served.json(f"api/vehicles?after={page['cursor']}&limit=7")
        copy |= {item["id"]: item for item in page["items"]}
        if changes:
            served.store(change := changes.pop(0))
            stored[change.id] = change
    assert copy == {id: vehicle.model_dump(mode="json") for id, vehicle in stored.items()}
    nothing_new = {"cursor": page["cursor"], "more": False, "items": []}
    assert served.json(f"api/vehicles?after={page['cursor']}") == nothing_new
    assert served.json("api/vehicles?after=now") == nothing_new
    bins = wait_until(lambda: served.json("api/bins")["items"])
    assert {one["start"]: one["count"] for one in bins}["1970-01-01T00:15:00Z"] >= 24


def test_a_period_is_paged_with_its_start_and_without_its_end(served):
    served.store(*(a_vehicle(str(n), 1000 + 300 * n) for n in (4, 0, 3, 1, 2)))
    period = "start=1970-01-01T00:21:40Z&end=1970-01-01T00:36:40Z&limit=2"
    first = served.json(f"api/vehicles?{period}")
    rest = served.json(f"api/vehicles?{period}&after={first['cursor']}")
    assert [item["id"] for item in first["items"] + rest["items"]] == ["3", "1", "2"]
    assert first["more"] and not rest["more"]
    one_bin = "api/bins?start=1970-01-01T00:30:00Z&end=1970-01-01T00:45:00Z"
    assert [each["count"] for each in wait_until(lambda: served.json(one_bin)["items"])] == [2]


def test_a_bad_request_is_told_what_is_wrong(served):
    for path, status, word in [
        ("api/vehicles?after=-1", 400, "after"),
        ("api/bins?start=2027-01-02T00:00Z&end=2027-01-01T00:00Z", 400, "later"),
        ("api/vehicles?limit=5001", 400, "5000"),
        ("api/vehicles?aftr=5", 400, "aftr"),
        (f"api/vehicles?after={10**30}", 409, "from 0"),
        ("api/vehicles/nobody", 404, "no vehicle"),
        ("api/counts?span=decade", 400, "'year'"),
    ]:
        answer = fetch(served.url + path)
        assert answer[0] == status and word in json.loads(answer[2])["error"], path


def test_the_documented_catch_up_reads_every_page(served):
    served.store(*(a_vehicle(f"v{n}", 1000 + n) for n in range(1200)))
    command = [sys.executable, "-c", CATCH_UP, served.url, "100"]
    *lines, last = subprocess.check_output(command, text=True, env={}).splitlines()
    assert lines == [f"v{n} 1 False" for n in range(100, 1200)]
    assert last.endswith(" 1200")


def test_the_documented_subscriber_counts_each_vehicle_once(mosquitto, tmp_path):
    assert len(SUBSCRIBER.splitlines()) <= 10
    output = tmp_path / "output"
    command = sys.executable, "-u", "-c", SUBSCRIBER, "127.0.0.1", mosquitto.port
    with (
        output.open("w") as file,
        Process(*command, stdout=file),
        mosquitto.link("documented") as link,
    ):
        wait_until(lambda: link.publish(a_vehicle("a")) and output.read_text())
        link.publish(a_vehicle("b", label="bus"))
        link.publish(a_vehicle("b", label="bus", revision=2, withdrawn=True))
        link.publish(a_vehicle("b", label="stale"))
        wait_until(lambda: re.search(r"stale \d\n", output.read_text()))
    said = [line.split(" ", 1)[1] for line in output.read_text().splitlines()]
    assert said[-4:] == ["car 1", "bus 2", "bus 1", "stale 1"]


def test_asyncapi_is_valid(data):
    schema = json.loads((data / "schemas/asyncapi/asyncapi-3.0.0.schema.json").read_text())
    jsonschema.Draft7Validator(schema).validate(asyncapi_document())


def test_asyncapi_describes_every_message_as_it_is_sent(served, passby):
    document = served.json("api/asyncapi.json")
    assert json.loads(passby("asyncapi").stdout) == document
    channels = document["channels"]
    addresses = {channel["address"] for channel in channels.values()}
    assert {f"passby/{{site}}/{kind.TOPIC}" for kind in Message.__subclasses__()} <= addresses
    for message in a_vote(), a_vehicle("a"):
        name, sent = type(message).__name__, message.model_dump(mode="json")
        payload = channels[name]["messages"][name]["payload"]
        check = jsonschema.Draft7Validator(payload | {"components": document["components"]})
        assert check.is_valid(sent) and not check.is_valid(sent | {"label": 7})


def test_metrics_tell_of_hub_and_nodes_and_a_gap_has_no_sample(served):
    def scrape(name, label="site"):
        found = text_string_to_metric_families(fetch(served.url + "metrics")[2])
        samples = (sample for family in found for sample in family.samples)
        return {s.labels[label]: s.value for s in samples if s.name == f"passby_{name}"}

    served.report("n1", votes=12, model='a "new"\nmodel')
    served.report("n2", "flat")
    wait_until(lambda: sum(scrape("node_online", "node").values()) == 2)
    assert scrape("node_votes_total", "node") == {"n1": 12, "n2": 0}
    assert scrape("sensor_ok", "node") == {"n1": 1, "n2": 0}
    assert scrape("node_fault", "reason").keys() == {"flat_line", "offline"}
    assert 'a "new"\nmodel' in scrape("node_info", "model")
    assert scrape("hub_broker_connected") == {served.site.id: 1}
    assert scrape("last_hour_vehicles") == {}
    served.listened(int(time.time()) - 600, int(time.time()))
    assert scrape("last_hour_vehicles") == {served.site.id: 0}


def test_alert_rules_name_only_metrics_that_exist():
    rules = (ROOT / "deploy/prometheus/alerts.yml").read_text()
    named = set(re.findall(r"passby_(\w+)", rules))
    assert named and named <= HELP.keys()


def test_each_alert_fires_on_its_fault_alone():
    cases = Path(__file__).with_name("alerts_test.yml")
    subprocess.run(["promtool", "test", "rules", cases], check=True)


def test_prometheus_accepts_the_settings_of_an_agent_and_of_the_centre(tmp_path):
    folder = shutil.copytree(ROOT / "deploy/prometheus", tmp_path / "prometheus")
    (folder / "web.token").touch()
    for options in ["--agent", "agent.yml"], ["centre.yml"]:
        subprocess.run(["promtool", "check", "config", *options], cwd=folder, check=True)


def test_the_month_chart_has_the_estimate_and_the_queue_of_each_day(served):
    day_s = (int(time.time()) // 86_400 - 2) * 86_400
    for at, (heard, estimated, share) in enumerate([(200, 220, 0), (100, 110, 0.5), (None, 0, 1)]):
        estimate = heard and {"count": estimated, "low": heard, "high": estimated + 20}
        edges = {"start": utc(day_s + 900 * at), "end": utc(day_s + 900 * (at + 1))}
        fields = {"count": heard, "estimate": estimate, "coverage": 1 - share, "queue_share": share}
        put_bin(served.db, Bin(**edges, **fields, final=True))
    put_bin(served.db, Bin(start=utc(day_s - 900), end=utc(day_s), count=9, coverage=1))
    days = {step["start_s"]: step for step in served.json("api/counts?span=month")["steps"]}
    assert days[day_s]["estimate"] == {"count": 330, "low": 305, "high": 355}
    assert days[day_s]["queue_share"] == pytest.approx(1.5 / 96, abs=1e-4)
    assert (days[day_s - 86_400]["count"], days[day_s - 86_400]["estimate"]) == (9, None)
