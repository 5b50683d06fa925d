"""How the hub frees a node's outbox."""

from pydantic import Field

from roadside.messages.message import Message
from roadside.site.section import Name


class Ack(Message):
    """The hub has these votes and listening intervals on its disk."""

    TOPIC = "nodes/{node}/acks"

    node: Name
    ids: tuple[str, ...] = Field(description="Empty when the hub has just connected: send again.")
