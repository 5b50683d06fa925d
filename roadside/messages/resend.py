"""How a subscriber finds out what it has missed, and gets it again."""

from datetime import datetime
from typing import Literal, Self

from pydantic import Field, model_validator

from roadside.messages.message import Message, UtcTime

Record = Literal["vehicles", "bins", "alerts"]

HOUR_S = 3600
DAY_S = 24 * HOUR_S
BLOCK_S = 32 * DAY_S


class Request(Message):
    """A subscriber asks the hub for a period again. A retained request is ignored."""

    TOPIC = "requests"
    SENDER = "subscriber"

    want: Literal["all", "vehicles", "bins", "alerts", "totals"] = "all"
    start: UtcTime | None = Field(default=None, description="Only `totals` may leave it out.")
    end: UtcTime | None = Field(default=None, description="Not included. Null for no end.")

    @model_validator(mode="after")
    def _is_bounded(self) -> Self:
        if self.start is None and self.want != "totals":
            raise ValueError("needs a start")
        return self


class Totals(Message):
    """The sum of the latest revisions in each period, withdrawn vehicles included.

    It follows all that it sums. A subscriber whose own sum is lower has missed something.
    """

    TOPIC = "totals"

    step_s: int = Field(
        ge=HOUR_S,
        le=BLOCK_S,
        description="An hour if up to a day was asked for, a day if up to 32, else 32 days.",
    )
    whole: bool = Field(description="True if it covers the whole record.")
    sums: dict[Literal["vehicles", "bins"], dict[UtcTime, int]] = Field(
        description="By the start of each period that holds anything."
    )
    alerts: dict[UtcTime, int] = Field(default={}, description="The same sums, of alerts.")

    def by_record(self) -> dict[Record, dict[datetime, int]]:
        return {**self.sums, "alerts": self.alerts}  # type: ignore[dict-item]
