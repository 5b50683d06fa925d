"""A node with the real link and sender that votes 20 times a second, until it is killed."""

import itertools
import secrets
import sys
import time
from pathlib import Path

from roadside.messages.message import utc
from roadside.site import load_site
from testkit.hubs import a_vote, delivering

if __name__ == "__main__":
    site_file, node_id = sys.argv[1:]
    run_id = secrets.token_hex(8)
    with delivering(load_site(Path(site_file)), node_id) as (_, sender):
        for number in itertools.count():
            # Dated a minute apart and long ago: 20 passes a second are no traffic to fuse.
            sender.send(a_vote(node_id, id=f"{run_id}-{number}", time=utc(60 * number)))
            time.sleep(0.05)
