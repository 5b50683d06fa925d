"""How congested the road looks. No message holds an image."""

from typing import Annotated

from pydantic import Field

from roadside.labels import UNKNOWN
from roadside.messages.message import Label, Message, Part, UtcTime
from roadside.site.section import Name

MAX_SPELLS = 50
LONGEST_SPELL_S = 3600.0

_Seconds = Annotated[float, Field(ge=0, le=1e9)]


class Grade(Part):
    """What one camera says of the road."""

    level: Label = Field(default=UNKNOWN, description="A label of its model, or `unknown`.")
    congested: bool | None = Field(
        default=None, description="Whether that level is a jam. Null if that is not known."
    )
    problem: str | None = Field(default=None, max_length=500, description="Why it is `unknown`.")


class Spell(Grade):
    """An interval with one grade. A long one is continued in another."""

    id: str = Field(max_length=64, description="The same for as long as the interval grows.")
    began_ago_s: _Seconds = Field(description="Before the message was sent.")
    duration_s: float = Field(ge=0, le=LONGEST_SPELL_S, description="So far.")


class CameraReport(Grade, Message):
    """A camera's smoothed level, sent after each still. It is retained, so check its time."""

    TOPIC = "nodes/{node}/congestion"
    SENDER = "node"
    RETAINED = True

    node: Name
    time: UtcTime
    spells: tuple[Spell, ...] = Field(
        default=(),
        max_length=MAX_SPELLS,
        description="The latest ones, oldest first, so that a hub that was away can catch up.",
    )


class Congestion(Message):
    """Every camera of a site, sent at each change. It is valid while the hub is online."""

    TOPIC = "congestion"
    RETAINED = True

    time: UtcTime
    cameras: dict[Name, Grade] = Field(description="By node. A silent camera is `unknown`.")
