import fcntl
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from roadside.system.shipped import shipped

PROGRAM = """\
import os, shutil, sys
def main():
    print({!r})
    if sys.argv[1:2] == ["restore"]:
        store = sys.argv[3].partition(".version-")[0]
        os.rename(store, store + "@replaced")
        shutil.copy(sys.argv[3], store)
"""
# The services start with any release but the one that $REFUSING names.
SYSTEMCTL = """\
#!/bin/sh
rm -f "$PASSBY_HOME/running"
[ "$1" = start ] || exit 0
version=$("$PASSBY_HOME/current/bin/passby")
[ "$version" != "${REFUSING:-}" ] && echo "$version" >"$PASSBY_HOME/running"
"""


def wheels_of(folder, version, daemon=""):
    """A stand-in for passby."""
    folder = folder / version
    folder.mkdir(exist_ok=True)
    about = f"passby-{version}.dist-info"
    with zipfile.ZipFile(folder / f"passby-{version}-py3-none-any.whl", "w") as wheel:
        for name, text in {
            "passby.py": PROGRAM.format(version),
            "edge_node/daemon.py": daemon,
            "central_hub/daemon.py": "",
            f"{about}/METADATA": f"Metadata-Version: 2.1\nName: passby\nVersion: {version}",
            f"{about}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true",
            f"{about}/entry_points.txt": "[console_scripts]\npassby = passby:main",
            f"{about}/RECORD": "",
        }.items():
            wheel.writestr(name, text)
    return folder


class Board:
    def __init__(self, folder):
        self.folder, self.home, self.state = folder, folder / "opt", folder / "state"
        # Flushing the whole disk of a busy machine takes long, and shows nothing with no power cut.
        (folder / "sync").symlink_to("/bin/true")
        (folder / "systemctl").write_text(SYSTEMCTL)
        (folder / "systemctl").chmod(0o755)
        self.env = os.environ | {
            "PASSBY_HOME": str(self.home),
            "PASSBY_STATE": str(self.state),
            "PATH": f"{folder}:{Path(sys.executable).parent}:{os.environ['PATH']}",
        }
        self.env.pop("PYTHONPATH", None)

    def release(self, *arguments, **env):
        command = ["sh", shipped("deploy") / "release.sh", *arguments]
        status = subprocess.run(command, env=self.env | env).returncode
        version = subprocess.check_output(self.home / "current/bin/passby", text=True, env=self.env)
        return status, version.strip()

    def install(self, *wheel):
        return self.release("install", wheels_of(self.folder, *wheel))

    def running(self):
        return (self.home / "running").read_text().strip()

    def migrate(self):
        (self.state / "nodes/n1@made").mkdir(parents=True)
        for name in DATABASES:
            (self.state / name).write_text("new")
            (self.state / f"{name}.version-1").write_text("old")
        (self.state / f"{DATABASES[-1]}-wal").write_text("log")
        return self.files()

    def files(self):
        found = self.state.rglob("*.db*")
        return {str(path.relative_to(self.state)): path.read_text() for path in found}


DATABASES = "made.db", "centre.db", "nodes/n1@made/passes.db"


@pytest.fixture(scope="module")
def upgraded(tmp_path_factory):
    board = Board(tmp_path_factory.mktemp("board"))
    assert board.install("9") == (0, "9")
    assert board.install("10") == (0, "10")
    return board


@pytest.fixture
def board(upgraded):
    yield upgraded
    shutil.rmtree(upgraded.state, ignore_errors=True)


def test_an_upgrade_takes_over_only_if_it_runs_and_can_be_rolled_back(board):
    assert board.install("11", "raise SystemExit(132)") == (1, "10")
    assert board.release("rollback") == (0, "9")
    assert board.running() == "9"
    assert board.release("rollback") == (0, "10")
    assert len(list((board.home / "releases").iterdir())) == 2


def test_after_a_migration_only_a_roll_back_with_data_goes_back(board, capfd):
    migrated = board.migrate()
    assert board.install("10") == (0, "10")
    for attempt in ["rollback"], ["install", wheels_of(board.folder, "9")]:
        assert board.release(*attempt) == (1, "10")
        assert "rollback --with-data" in capfd.readouterr().err
    assert board.files() == migrated

    assert board.release("rollback", "--with-data") == (0, "9")
    assert board.running() == "9"
    files = board.files()
    assert [files.pop(name) for name in DATABASES] == ["old"] * 3
    assert sorted(files.values()) == ["log", "new", "new", "new"]
    assert all("replaced" in name for name in files)
    assert "made.db@replaced" in files  # only the hub's store goes through `passby restore`
    assert board.release("rollback") == (0, "10")


def test_a_roll_back_is_undone_if_the_services_do_not_start(board, capfd):
    migrated = board.migrate()
    assert board.release("rollback", "--with-data", REFUSING="9") == (1, "10")
    assert "is undone" in capfd.readouterr().err
    assert board.running() == "10"
    assert board.files() == migrated


def test_a_roll_back_is_refused_while_a_node_runs_outside_systemd(board, capfd):
    migrated = board.migrate()
    with (board.state / "nodes/n1@made/lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        assert board.release("rollback", "--with-data") == (1, "10")
    assert "Stop it first" in capfd.readouterr().err
    assert (board.running(), board.files()) == ("10", migrated)
