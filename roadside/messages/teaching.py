"""How the hub teaches a node. Each side repeats a message until the other side answers it."""

from typing import Annotated, Literal, TypeAlias

from pydantic import ConfigDict, Field

from roadside.messages.message import Label, Message, Part, Probability
from roadside.site.section import Name

# Each keeps its message under the link's limit of size.
MAX_LABELS, MAX_PASSES = 3000, 32
MIN_TAPS = 40  # to teach counting
MIN_REVIEWED = 20  # the same from `passby review`, whose times are exact and which misses none
REPEAT_S = 5.0

LessonId = Annotated[str, Field(pattern=r"^[0-9a-f]{12}$")]  # it becomes part of a file's name
VoteId = Annotated[str, Field(min_length=1, max_length=120)]
Energies: TypeAlias = dict[VoteId, Annotated[bytes, Field(max_length=4096)] | None]
Verdict: TypeAlias = Literal["taken", "no_better", "too_few", "unrelated", "failed"]


class Lesson(Message):
    """All the labels of one node's passes. It trains once for each `id`."""

    TOPIC = "nodes/{node}/lesson"

    node: Name
    id: LessonId | None = Field(description="Null if every lesson has been withdrawn.")
    passes: dict[Label, dict[VoteId, int]] = Field(
        default={}, max_length=64, description="By class: each vote, and its epoch second."
    )
    fallbacks: dict[Label, Label] = Field(
        default={}, description="The group to teach in place of a class with too few examples."
    )
    passed_s: tuple[tuple[float, ...], ...] = Field(
        default=(),
        description="For each unbroken tally, the epoch times at which its vehicles passed.",
    )
    withdrawn: tuple[LessonId, ...] = Field(
        default=(), description="Lessons whose models must no longer be used."
    )


class CountingScore(Part):
    """Each F1 is against taps that the rule was not fitted to. Missed taps lower both."""

    taken: bool
    taps: int
    f1: Probability
    former_f1: Probability

    @property
    def words(self) -> str:
        result = "counts better" if self.taken else "counting is unchanged"
        return f"{result} (F1 {self.f1:.3f} against {self.former_f1:.3f} on {self.taps} taps)"


class Outcome(Part):
    """What came of a lesson. A score gives half a point for the group and half for the class."""

    lesson: LessonId
    verdict: Verdict
    trained_on: int = 0
    tested_on: int = Field(default=0, description="Later passes, new to both models.")
    score: Probability | None = None
    former_score: Probability | None = Field(default=None, description="Of the model it had.")
    counting: CountingScore | None = Field(default=None, description="If it could be taught.")
    detail: str | None = Field(default=None, max_length=300)


class Progress(Message):
    """A node's progress in teaching. Sent on a change, and every half minute."""

    TOPIC = "nodes/{node}/progress"
    SENDER = "node"
    RETAINED = True

    node: Name
    model: str = Field(max_length=255, description="The file name of the model that it uses.")
    classes: tuple[Label, ...] = Field(max_length=64)
    untaught: bool = Field(default=False, description="True if it has learnt no classes.")
    serving: Outcome | None = Field(description="How that model was taught, if it was.")
    lesson: LessonId | None = Field(description="The one that it works on, or has finished.")
    outcome: Outcome | None = Field(description="Null until it has finished that lesson.")


class _Passes(Part):
    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    node: Name
    wanted: tuple[VoteId, ...] = Field(default=(), max_length=MAX_PASSES)
    energies: Energies = Field(
        default={},
        max_length=MAX_PASSES,
        description="By vote, those that were wanted; null if the sender does not have one.",
    )


class PassesToHub(_Passes, Message):
    """Band energies of labelled passes, for the hub to keep; or a new board's request for them."""

    TOPIC = "nodes/{node}/passes/up"
    SENDER = "node"


class PassesToNode(_Passes, Message):
    """The hub's request for the band energies of labelled passes, or its answer to the node's."""

    TOPIC = "nodes/{node}/passes/down"
