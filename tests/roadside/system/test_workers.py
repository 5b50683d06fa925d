import threading
from importlib import import_module

from roadside.system.workers import Workers
from testkit.brokers import wait_until


def test_a_failing_worker_is_reported_and_restarted_while_the_others_go_on(tmp_path, monkeypatch):
    (tmp_path / "chores").mkdir()
    for name, code in {
        "__init__": "",
        "broken": "import not_installed",
        "flaky": "def run(log):\n log.append('flaky')\n 1 / (log.count('flaky') - 1)",
        "steady": "def run(log):\n log.append('steady')",
    }.items():
        (tmp_path / "chores" / f"{name}.py").write_text(code)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("roadside.system.workers._RETRY_S", (0.05, 1))
    log = []
    with Workers(threading.Event()) as workers:
        workers.start_all(import_module("chores"), log)
        wait_until(lambda: sorted(log) == ["flaky", "flaky", "steady"])
        assert set(workers.failing) == {"broken", "flaky"}
        assert "not_installed" in workers.failing["broken"]
