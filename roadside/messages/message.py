"""What every message shares: a version, and a topic under `passby/SITE/`."""

from datetime import UTC, datetime
from typing import Annotated, ClassVar, Literal

from pydantic import AfterValidator, AwareDatetime, BaseModel, ConfigDict, Field

Label = Annotated[str, Field(min_length=1, max_length=100)]
Probability = Annotated[float, Field(ge=0, le=1)]
Direction = Literal["forward", "backward"]
UtcTime = Annotated[AwareDatetime, AfterValidator(lambda time: time.astimezone(UTC))]


class Part(BaseModel):
    """A piece of a message. Unknown fields are ignored, so a newer sender may add some."""

    model_config = ConfigDict(frozen=True, allow_inf_nan=False, defer_build=True)


class Message(Part):
    TOPIC: ClassVar[str]  # `{node}` stands for the message's `node` field
    # The broker's access list lets only this sender publish on the topic.
    SENDER: ClassVar[Literal["hub", "node", "subscriber"]] = "hub"
    RETAINED: ClassVar[bool] = False

    version: Literal[1] = 1

    @classmethod
    def topic_for(cls, site: str, node: str = "+") -> str:
        return f"passby/{site}/{cls.TOPIC.format(node=node)}"

    def topic(self, site: str) -> str:
        return self.topic_for(site, getattr(self, "node", ""))


def utc(epoch_s: float) -> datetime:
    """The time to the millisecond, so that it survives JSON and the store unchanged."""
    return datetime.fromtimestamp(round(epoch_s, 3), UTC)
