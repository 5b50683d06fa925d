"""One ONNX file: a calibrated SVM, and a header that says what it reads and what it tells apart.

Nothing here knows of a sensor. The graph takes `features`, one row for each example, and gives
`probabilities` and `strangeness`: a novelty score, over 1 for a row unlike any training row.
"""

from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from roadside.arrays import Floats32
from roadside.errors import UserError
from roadside.storage.versions import refuse_newer

if TYPE_CHECKING:
    from edge_node.classification.onnx_graph import Graph

FORMAT_VERSION = 1
HEADER_KEY = "passby"

_RETRAIN = "Name a model that passby trained for this job"


class Header(BaseModel, defer_build=True):
    """Each kind of model adds a literal `kind` and its feature recipe."""

    version: int = FORMAT_VERSION
    classes: tuple[str, ...]


HeaderT = TypeVar("HeaderT", bound=Header)


class ModelFile(Generic[HeaderT]):
    def __init__(self, path: Path, header_type: type[HeaderT], is_known: bool = False) -> None:
        """A file that is known to be sound is not read until it is needed."""
        path.open("rb").close()  # the operating system's error says best why a file cannot be read
        self.path, self._header_type = path, header_type
        if not is_known:
            _ = self.header

    @property
    def header(self) -> HeaderT:
        return self._parts[0]

    def run(self, rows: Floats32) -> tuple[Floats32, Floats32]:
        """Each row's probabilities, in the order of the header's classes, and its novelty."""
        return self._parts[1].run(rows)

    @cached_property
    def _parts(self) -> "tuple[HeaderT, Graph]":
        # A node with the starter never needs protobuf.
        from edge_node.classification.onnx_graph import FAULTS, Graph, metadata_of

        content = self.path.read_bytes()
        try:
            header = metadata_of(content).get(HEADER_KEY, "")
            refuse_newer(self.path, header, FORMAT_VERSION)
            return self._header_type.model_validate_json(header), Graph(content)
        except ValidationError as error:
            raise UserError(self.path, "is another kind of model", _RETRAIN) from error
        except FAULTS as error:
            raise UserError(self.path, "is not an ONNX model, or is damaged", _RETRAIN) from error
