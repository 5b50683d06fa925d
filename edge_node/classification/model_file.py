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
    import onnxruntime

FORMAT_VERSION = 1
HEADER_KEY = "passby"

_RETRAIN = "Name a model that passby trained for this job"


class Header(BaseModel, defer_build=True):
    """Each kind of model adds a literal `kind` and its feature recipe."""

    version: int = FORMAT_VERSION
    classes: tuple[str, ...]


HeaderT = TypeVar("HeaderT", bound=Header)


def open_session(graph: bytes | Path) -> "onnxruntime.InferenceSession":
    import onnxruntime  # a node with the starter never needs its 30 MB

    options = onnxruntime.SessionOptions()
    # With one thread there is no pool, so nothing spins between passes.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # These cost a small graph more memory than they save it time.
    options.enable_cpu_mem_arena = options.enable_mem_pattern = False
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])


class ModelFile(Generic[HeaderT]):
    def __init__(self, path: Path, header_type: type[HeaderT], is_known: bool = False) -> None:
        """A file that is known to be sound is not read until it is needed."""
        path.open("rb").close()  # the operating system's error says best why a file cannot be read
        self.path, self._header_type = path, header_type
        if not is_known:
            _ = self.header

    @cached_property
    def header(self) -> HeaderT:
        header = self._session.get_modelmeta().custom_metadata_map.get(HEADER_KEY, "")
        try:
            refuse_newer(self.path, header, FORMAT_VERSION)
            return self._header_type.model_validate_json(header)
        except ValidationError as error:
            raise UserError(self.path, "is another kind of model", _RETRAIN) from error

    @cached_property
    def _session(self) -> "onnxruntime.InferenceSession":
        try:
            return open_session(self.path)
        except ImportError:  # no fault of the file
            raise
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise UserError(self.path, "is not an ONNX model, or is damaged", _RETRAIN) from error

    def run(self, rows: Floats32) -> tuple[Floats32, Floats32]:
        """Each row's probabilities, in the order of the header's classes, and its novelty."""
        probabilities, novelty = self._session.run(None, {"features": rows})
        return probabilities, novelty
