"""The traffic that a site expects."""

from pydantic import Field

from roadside.messages.message import Message, Part, UtcTime


class ForecastStep(Part):
    time: UtcTime = Field(description="The start of the bin.")
    forecast: float = Field(ge=0, description="Vehicles of all classes, in both directions.")
    low: float = Field(ge=0, description="The count is from `low` to `high` nine times in ten.")
    high: float = Field(ge=0, description="The upper end of that interval.")


class Forecast(Message):
    """The next hour's bins, sent as each bin closes. It is retained, so check the steps' times."""

    TOPIC = "forecast"
    RETAINED = True

    bin_minutes: int = Field(description="The length of each step.")
    steps: tuple[ForecastStep, ...] = Field(description="From the bin now open, in order.")
