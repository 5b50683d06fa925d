"""A folder that goes away however this process ends."""

import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# The read returns when our end of the pipe closes, which even SIGKILL brings about.
_SWEEP = 'trap "" HUP INT TERM; read -r line; rm -rf -- "$1"'


@contextmanager
def scratch_folder() -> Iterator[Path]:
    folder = tempfile.mkdtemp(prefix="passby-demo-")
    sweeper = ["/bin/sh", "-c", _SWEEP, "sweeper", folder]
    with subprocess.Popen(sweeper, stdin=subprocess.PIPE, start_new_session=True):
        yield Path(folder)
