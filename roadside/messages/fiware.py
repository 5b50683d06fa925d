"""Bins in the FIWARE Smart Data Model, which names the fields."""

from typing import Any, Literal

from pydantic import ConfigDict, Field
from pydantic.alias_generators import to_camel

from roadside.messages.message import Direction, Message, Part, UtcTime

VehicleType = Literal["car", "bus", "lorry", "motorcycle"]


def _optional(description: str) -> Any:
    """The model forbids null, so what is not known is left out."""
    return Field(default=None, description=description, exclude_if=lambda value: value is None)


class Point(Part):
    type: Literal["Point"] = "Point"
    coordinates: tuple[float, float] = Field(description="Longitude, then latitude.")


class TrafficFlowObserved(Message):
    """A bin that has ended, as NGSI-v2 key-values: the whole road, a direction or a vehicle type.

    For each `id` and `dateObserved`, the last one sent is valid.
    """

    TOPIC = "fiware/TrafficFlowObserved"

    model_config = ConfigDict(
        alias_generator=to_camel, serialize_by_alias=True, validate_by_name=True
    )

    version: Literal[1] = Field(default=1, exclude=True)  # the model has no such key
    id: str = Field(description="Ends in the site's id, then the direction or type if it has one.")
    type: Literal["TrafficFlowObserved"] = "TrafficFlowObserved"
    date_observed: str = Field(description="The period, as an ISO 8601 interval in UTC.")
    date_observed_from: UtcTime
    date_observed_to: UtcTime
    location: Point | None = _optional("The site's coordinates.")
    lane_direction: Direction | None = _optional("Absent for both directions together.")
    vehicle_type: VehicleType | None = _optional("Absent for all vehicles together.")
    intensity: int | None = _optional("The count; absent unless the whole period was observed.")
    average_vehicle_speed: float | None = _optional("In km/h.")
    average_headway_time: float | None = _optional("In seconds.")
    congested: bool | None = _optional(
        "True if a queue was heard or seen; false if a camera saw none."
    )
