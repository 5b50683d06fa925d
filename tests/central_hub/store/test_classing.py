from contextlib import closing

from central_hub.counts.classing import TAUGHT, UNTAUGHT
from central_hub.store import lessons
from central_hub.store.classing import classing_between, record_check
from central_hub.store.database import open_store
from roadside.messages.teaching import Outcome, Progress
from testkit.hubs import write_site


def teach(db, *classes):
    lesson = lessons.add_lesson(
        db, [("n1", "v", 1500, classes[-1])], {}, "tally", [(1000, 2000)], {}
    )
    serving = Outcome(lesson=lesson, verdict="taken")
    fields = {"model": "m.onnx", "serving": serving, "lesson": lesson, "outcome": serving}
    lessons.put_progress(db, Progress(node="n1", classes=classes, **fields))


def test_the_model_and_its_check_follow_the_teaching(tmp_path):
    with closing(open_store(write_site(tmp_path, "port = 1", nodes=2)[0])) as db:
        record_check(db, True)
        teach(db, "car", "HGV")
        before, across, after = (classing_between(db, *s) for s in [(0, 900), (0, 3e3), (3e3, 4e3)])
        assert (before.model, before.checked) == (UNTAUGHT, True)
        assert across.model == f"{UNTAUGHT}, and later by {TAUGHT}"
        assert (after.model, after.checked, after.trusted_from_s < 0) == (TAUGHT, False, True)
        record_check(db, True)
        assert classing_between(db, 3e3, 4e3).checked
        teach(db, "car", "motorcycle")
        blind = classing_between(db, 3e3, 4e3)
        assert not blind.checked and blind.trusted_from_s > 4e3
