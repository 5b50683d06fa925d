"""A new site, with the default name for its hub."""

import shutil
from collections.abc import Iterator

from benchmarks.board.installation import CURRENT, HUB, NODE
from benchmarks.board.machine import SHARE, Board, new_disk, wait_for
from testkit.harness import Figure


def measure() -> Iterator[Figure]:
    shutil.rmtree(SHARE / "site", ignore_errors=True)
    CURRENT.make_wheels()
    CURRENT.provision("site")
    with Board(new_disk("install", "base")) as board:
        CURRENT.install(board, "site")
        board.run(f"systemctl is-active {HUB} && systemctl is-active {NODE}")
        lookup = "getent -s hosts:mdns4_minimal hosts hub.local"
        wait_for(lambda: board.run(lookup, None), "hub.local")
        owners = board.run("cd /etc/mosquitto/passby; stat -c %U:%G:%a passwords acl").split()
        assert owners == ["mosquitto:mosquitto:640"] * 2, owners
        board.shut_down()
    yield Figure("The installer", "emulated", "both units start; mDNS resolves `hub.local`")
