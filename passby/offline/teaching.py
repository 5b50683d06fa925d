"""Teaching running nodes. It works through the hub's store, so it needs no broker."""

import time
from contextlib import closing

from central_hub.store.database import open_store
from central_hub.teaching import lessons
from central_hub.teaching.overview import NodeRow, node_rows
from passby.offline.feedback import Feedback
from roadside.site import Site

_POLL_S = 0.25


def teach(
    site: Site, roll_back: bool, status: bool, wait_s: float, feedback: Feedback
) -> tuple[list[NodeRow], bool]:
    """Each node's state, and whether all went well. With `status`, nothing is changed."""
    with closing(open_store(site, create=False)) as db:
        if status:
            return node_rows(db, site), True
        if roll_back:
            lessons.roll_back(db)
        lesson = None if roll_back else lessons.teach(db, site)
        deadline_s = time.monotonic() + wait_s
        while True:
            rows = node_rows(db, site)
            if lesson:
                lessons.raise_if_refused(db, lesson)
            busy = sum(row.busy for row in rows)
            if not busy or time.monotonic() >= deadline_s:
                trained = all(row.verdict in ("taken", "no_better") for row in rows)
                return rows, not busy and (trained or not lesson)
            feedback.progress(1 - busy / len(rows))
            time.sleep(_POLL_S)
