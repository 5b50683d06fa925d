"""The hub's teacher and two nodes' clients, joined directly. Each training's verdict is given."""

import shutil
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest

from central_hub.store import lessons
from central_hub.store.classing import latest_check, record_check
from central_hub.store.database import open_store
from central_hub.store.tallies import put_taps
from central_hub.teaching.history import lesson_rows, roll_back
from central_hub.teaching.next_step import next_step
from central_hub.teaching.overview import TallyOverview, TallyRow, node_rows, tally_overview
from central_hub.teaching.teacher import Teacher
from edge_node.classification.model import Model
from edge_node.teaching.archive import Archive
from edge_node.teaching.client import TrainingClient
from edge_node.teaching.registry import ModelRegistry, TrainingResult
from roadside.errors import UserError
from roadside.messages.teaching import Outcome
from roadside.site.camera import Camera
from roadside.site.sensors import Sensor
from testkit.hubs import write_site

STARTER = Model.starter()


class TaughtSite:
    def __init__(self, folder, stack):
        self.site = write_site(folder, "port = 1", nodes=2)[0]
        self.db = stack.enter_context(closing(open_store(self.site)))
        put_taps(self.db, "tally", [(0, (1.0, "car", None), False)])
        self.verdicts, self.trainings, self.offline = {}, 0, set()
        self.voters, self._clients = {}, {}
        hub_link = SimpleNamespace(publish=self._deliver)
        self._teacher = Teacher(SimpleNamespace(site=self.site, db=self.db, link=hub_link))
        for node in self.site.nodes:
            voter = self.voters[node.id] = SimpleNamespace(model=STARTER)
            listening = node.model_copy(update={"microphone": Sensor(device="played")})
            registry = ModelRegistry(folder / node.id, listening, STARTER)
            archive = stack.enter_context(closing(Archive(folder / node.id)))
            link = SimpleNamespace(publish=self._teacher.take)
            self._clients[node.id] = TrainingClient(link, voter, registry, archive)

    def _deliver(self, message):
        if message.node not in self.offline:
            self._clients[message.node].handle(message)

    def job(self, lesson, task):
        """It runs until its node has a verdict."""
        self.trainings += 1

        def result():
            if verdict := self.verdicts.get(task.lesson.node):
                task.out.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(STARTER.path, task.out)
                return TrainingResult(outcome=Outcome(lesson=lesson, verdict=verdict, score=0.9))
            return None

        return SimpleNamespace(result=result, close=lambda: None)

    def settle(self):
        for _ in range(10):
            self._teacher.send_missing()
            for client in self._clients.values():
                client.advance()

    def train(self, taps, n1=None, n2=None):
        self.verdicts = {"n1": n1, "n2": n2}
        lesson = lessons.add_lesson(self.db, [], {}, "tally", [], {}, taps)
        self.settle()
        return lesson

    def roll_back(self, lesson=None):
        before = self.trainings
        roll_back(self.db, self.site, lesson)
        self.settle()
        assert self.trainings == before

    def models(self):
        return [voter.model.path.stem.removeprefix("taught-") for voter in self.voters.values()]

    def states(self):
        return [row.state for row in node_rows(self.db, self.site)]

    def step(self, taps, timed=None, has_two_classes=True):
        rows = [TallyRow("tally", "", 1, taps, taps, "used")] if taps else []
        tallies = TallyOverview(rows, [], taps, taps if timed is None else timed, has_two_classes)
        return next_step(self.db, tallies, node_rows(self.db, self.site))


@pytest.fixture
def taught(tmp_path, monkeypatch):
    with ExitStack() as stack:
        site = TaughtSite(tmp_path, stack)
        monkeypatch.setattr("edge_node.teaching.client.Job", site.job)
        monkeypatch.setattr("central_hub.teaching.teacher.REPEAT_S", 0)
        site.settle()
        yield site


def test_training_twice_on_the_same_labels_is_one_lesson_unless_it_failed(taught):
    failed = taught.train(100, "failed", "no_better")
    first = taught.train(100, "taken", "taken")
    assert failed != first == taught.train(100)
    taught.roll_back()
    assert taught.models() == ["starter", "starter"]


def test_each_node_gets_back_its_own_model_and_trains_on_no_earlier_lesson(taught):
    first = taught.train(100, "taken")  # n2 is still training when the next one comes
    second = taught.train(101, "taken", "taken")
    assert taught.models() == [second, second]
    taught.roll_back()
    assert taught.models() == [first, "starter"]
    assert taught.states() == ["rolled back: it uses the model that it had before"] * 2
    assert [(row.serving, row.result) for row in lesson_rows(taught.db, taught.site)] == [
        (0, "Rolled back"),
        (1, "1 node took a new model, 1 node did not finish"),
    ]
    taught.roll_back()
    assert taught.models() == ["starter", "starter"]


@pytest.mark.parametrize(
    ("verdict", "state"), [("unrelated", "refused the labels"), ("no_better", "kept its model")]
)
def test_after_a_lesson_that_changed_nothing_there_is_nothing_to_undo(taught, verdict, state):
    good = taught.train(100, "taken", "no_better")
    record_check(taught.db, True)
    taught.train(200, verdict, verdict)
    with pytest.raises(UserError, match=f"nothing to undo.*--undo {good}"):
        taught.roll_back()
    assert (taught.models(), taught.trainings) == ([good, "starter"], 4)
    assert all(each.startswith(state) for each in taught.states())
    assert latest_check(taught.db)
    taught.roll_back(good)
    assert (taught.models(), latest_check(taught.db)) == (["starter", "starter"], None)
    with pytest.raises(UserError, match="is already undone"):
        taught.roll_back(good)


def test_a_roll_back_stops_a_training_and_reaches_a_node_that_was_offline(taught):
    good = taught.train(100, "taken", "taken")
    taught.train(200, None, "taken")
    taught.offline = {"n2"}
    taught.roll_back()
    assert taught.states()[1] == "has yet to roll back"
    taught.offline, taught.verdicts = set(), {"n1": "taken", "n2": "taken"}
    taught.settle()
    assert (taught.models(), taught.trainings) == ([good, good], 4)


def test_every_state_says_what_to_do_next_and_how_many_more(taught):
    assert taught.step(0).startswith("Tally about 200")
    assert taught.step(25, has_two_classes=False).startswith("Tally 15 more to teach counting")
    assert "both directions" in taught.step(60, timed=0, has_two_classes=False)
    assert taught.step(40, has_two_classes=False).startswith("Press Train to teach counting alone")
    assert "tally 140 more" in taught.step(60)
    taught.train(60)
    assert taught.step(60).startswith("Wait for the nodes")
    taught.train(60, "too_few", "too_few")
    assert "Tally about 140 more" in taught.step(60)
    taught.train(200, "taken", "taken")
    assert "new tally of at least 50" in taught.step(200)
    assert "To verify the site, tally 30 more" in taught.step(220)
    record_check(taught.db, True)
    assert taught.step(260).startswith("Nothing")
    taught.roll_back()
    assert "set it aside" in taught.step(200)


def test_a_tally_at_a_site_with_only_cameras_is_listed(taught):
    camera = Camera.model_construct(file="still.jpg", model="jams.onnx")
    nodes = tuple(node.model_copy(update={"camera": camera}) for node in taught.site.nodes)
    overview = tally_overview(taught.db, taught.site.model_copy(update={"nodes": nodes}))
    assert ([row.taps for row in overview.rows], overview.timed) == ([1], 0)
