import os
import subprocess
import sys
import zipfile
from pathlib import Path

from roadside.system.shipped import shipped


def wheels_of(folder, version, daemon=""):
    """A stand-in for passby that only tells its version."""
    folder = folder / version
    folder.mkdir()
    about = f"passby-{version}.dist-info"
    with zipfile.ZipFile(folder / f"passby-{version}-py3-none-any.whl", "w") as wheel:
        for name, text in {
            "passby.py": f"import sys\ndef main(): print('{version}', *sys.argv[1:2])",
            "edge_node/daemon.py": daemon,
            "central_hub/daemon.py": "",
            f"{about}/METADATA": f"Metadata-Version: 2.1\nName: passby\nVersion: {version}",
            f"{about}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true",
            f"{about}/entry_points.txt": "[console_scripts]\npassby = passby:main",
            f"{about}/RECORD": "",
        }.items():
            wheel.writestr(name, text)
    return folder


def test_an_upgrade_takes_over_only_if_it_runs_and_can_be_rolled_back(tmp_path, capfd):
    home = tmp_path / "opt"
    # Flushing the whole disk of a busy machine takes long, and shows nothing without a power cut.
    (tmp_path / "sync").symlink_to("/bin/true")
    programs = f"{tmp_path}:{Path(sys.executable).parent}:{os.environ['PATH']}"
    state = tmp_path / "state"
    env = os.environ | {"PASSBY_HOME": str(home), "PASSBY_STATE": str(state), "PATH": programs}
    env.pop("PYTHONPATH", None)

    def release(*arguments):
        command = ["sh", shipped("deploy") / "release.sh", *arguments]
        status = subprocess.run(command, env=env).returncode
        version = subprocess.check_output(home / "current/bin/passby", text=True, env=env)
        return status, version.strip()

    assert release("install", wheels_of(tmp_path, "1")) == (0, "1")
    assert release("install", wheels_of(tmp_path, "2")) == (0, "2")
    assert release("install", wheels_of(tmp_path, "3", "raise SystemExit(132)")) == (1, "2")
    assert release("rollback") == (0, "1")
    assert len(list((home / "releases").iterdir())) == 2

    node = state / "nodes" / "n1@made"
    node.mkdir(parents=True)
    for path in state / "made.db", node / "outbox.db":
        path.write_text("new")
        path.with_suffix(".db.version-1").write_text("old")
    capfd.readouterr()
    assert release("rollback") == (1, "1")
    assert "rollback --with-data" in capfd.readouterr().err
    assert release("rollback", "--with-data") == (0, "2")
    assert "2 restore" in capfd.readouterr().out
    assert [path.read_text() for path in sorted(node.glob("outbox*"))] == ["old", "new"]
    assert release("rollback") == (0, "1")
