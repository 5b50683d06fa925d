"""What a node has learnt of its site by itself, kept across restarts. It can be learnt again."""

import logging
from pathlib import Path

from pydantic import ValidationError

from edge_node.classification.untaught import RecentPasses
from edge_node.detection.site_profile import SiteProfile
from roadside.messages.message import Part
from roadside.storage.files import write_atomically

log = logging.getLogger(__name__)


class LearntState(Part):
    version: int = 1
    network: str = ""  # a profile means something only to the networks that made it
    site: SiteProfile = SiteProfile()
    recent: RecentPasses = RecentPasses()  # for light and heavy


def read_state(node_folder: Path, network: str) -> LearntState:
    """A new state, unless the file holds one that this release can use."""
    path, new = _path(node_folder), LearntState(network=network)
    try:
        state = LearntState.model_validate_json(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return new
    except ValidationError:
        log.warning("%s cannot be read, so the node learns its site again", path)
        return new
    return state if (state.version, state.network) == (new.version, network) else new


def write_state(node_folder: Path, state: LearntState) -> None:
    write_atomically(_path(node_folder), state.model_dump_json().encode())


def _path(node_folder: Path) -> Path:
    return node_folder / "learnt.json"
