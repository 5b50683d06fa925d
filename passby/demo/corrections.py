"""Delays each vehicle until the hub has corrected it, so that it is shown once."""

from roadside.messages.vehicle import Vehicle

CORRECTION_WAIT_S = 1.0  # a correction for a late vote comes within this


class CorrectionBuffer:
    def __init__(self) -> None:
        self._waiting: dict[str, tuple[float, Vehicle]] = {}
        self._done: set[str] = set()

    def add(self, vehicle: Vehicle, now_s: float) -> None:
        for replaced in vehicle.supersedes:
            self._waiting.pop(replaced, None)
        if vehicle.withdrawn:
            self._waiting.pop(vehicle.id, None)
        elif self._done.isdisjoint((vehicle.id, *vehicle.supersedes)):
            self._waiting[vehicle.id] = now_s + CORRECTION_WAIT_S, vehicle

    def pop_final(self, now_s: float) -> list[Vehicle]:
        due = [vehicle for due_s, vehicle in self._waiting.values() if due_s <= now_s]
        for vehicle in due:
            del self._waiting[vehicle.id]
            self._done.add(vehicle.id)
        return due
