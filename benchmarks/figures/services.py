"""The systemd units

`systemd-analyze verify` and `systemd-analyze security --offline=true` read the shipped units. Lower
exposure is better. The baseline is a unit that only names its program and user.
"""

from collections.abc import Iterator

from testkit.harness import Figure
from testkit.systemd_units import UNITS, exposure, verify

PLAIN_UNIT = "[Service]\nExecStart=/bin/true\nUser=passby\n"


def measure() -> Iterator[Figure]:
    for name in UNITS:
        measured = f"{verify(name) or 'clean'}; exposure {exposure(name)}"
        yield Figure(name, "real", measured, "clean; 2.5", str(exposure(name, PLAIN_UNIT)))
