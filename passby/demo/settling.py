"""Each vehicle once, although the hub may correct it."""

from roadside.messages.vehicle import Vehicle

SETTLING_S = 1.0  # a correction for a straggling vote comes within this


class Settling:
    def __init__(self) -> None:
        self._waiting: dict[str, tuple[float, Vehicle]] = {}
        self._done: set[str] = set()

    def take(self, vehicle: Vehicle, now_s: float) -> None:
        for replaced in vehicle.supersedes:
            self._waiting.pop(replaced, None)
        if vehicle.withdrawn:
            self._waiting.pop(vehicle.id, None)
        elif self._done.isdisjoint((vehicle.id, *vehicle.supersedes)):
            self._waiting[vehicle.id] = now_s + SETTLING_S, vehicle

    def settled(self, now_s: float) -> list[Vehicle]:
        due = [vehicle for due_s, vehicle in self._waiting.values() if due_s <= now_s]
        for vehicle in due:
            del self._waiting[vehicle.id]
            self._done.add(vehicle.id)
        return due
