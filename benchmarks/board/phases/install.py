"""A new site, with the default name for its hub."""

import shutil
from collections.abc import Iterator

from benchmarks.board.installation import CURRENT, require_running
from benchmarks.board.machine import SHARE, Board, new_disk, wait_for
from testkit.harness import Figure


def measure() -> Iterator[Figure]:
    shutil.rmtree(SHARE / "site", ignore_errors=True)
    CURRENT.make_wheels()
    CURRENT.provision("site")
    with Board(new_disk("install", "base")) as board:
        CURRENT.install(board, "site")
        lookup = "getent -s hosts:mdns4_minimal hosts hub.local"
        wait_for(lambda: board.run(lookup, None), "hub.local")
        owners = board.run("cd /etc/mosquitto/passby; stat -c %U:%G:%a passwords acl").split()
        assert owners == ["mosquitto:mosquitto:640"] * 2, owners
        yield Figure("The installer", "emulated", "both units start; mDNS resolves `hub.local`")
        yield _clash(board)
        board.shut_down()


def _clash(board: Board) -> Figure:
    installer = "sudo sh /mnt/site/boards/hub/install.sh"
    board.run("echo 10.0.2.99 hub.local >>/etc/hosts")
    assert "another computer" in board.run(installer, status=1)
    board.run("sed -i /hub.local/d /etc/hosts")
    board.run(installer)
    require_running(board)
    measured = "refuses if `hub.local` is another computer, but not if it is this hub"
    return Figure("The hub's installer, run again", "emulated", measured)
