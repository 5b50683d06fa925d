import shutil
from pathlib import Path

import pytest

from roadside.errors import UserError
from roadside.system.service import sole_copy
from testkit.hubs import Process


def test_a_lock_that_cannot_be_written_still_admits_one_copy(tmp_path):
    """Not even root may write to a running program, which so stands for a read-only card."""
    lock = Path(shutil.copy(shutil.which("sleep"), tmp_path))
    with Process(lock, 600), sole_copy(lock, "first"):
        with pytest.raises(OSError, match="busy"):
            lock.open("a")
        with pytest.raises(UserError, match="already running"), sole_copy(lock, "second"):
            pass
