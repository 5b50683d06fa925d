"""The period and the time zone that a user asks for."""

import math
from datetime import datetime, timedelta, tzinfo
from typing import NamedTuple
from zoneinfo import ZoneInfo

from roadside.errors import UserError

_DATE_LENGTH = len("2026-03-01")
_YEARS = range(1900, 2200)


class Period(NamedTuple):
    """An end that is not given is where the record begins or ends."""

    start_s: float = -math.inf
    end_s: float = math.inf


ALL_TIME = Period()


def parse_period(start: str | None, end: str | None, zone: tzinfo) -> Period:
    """ISO 8601, local unless it has an offset. A date alone at the end includes that day."""
    start_s = _parse(start, zone).timestamp() if start else -math.inf
    end_s = math.inf
    if end:
        end_s = (_parse(end, zone) + timedelta(days=len(end) <= _DATE_LENGTH)).timestamp()
    if start_s >= end_s:
        raise UserError(f"{start} to {end}", "does not end after it starts", "Swap or correct them")
    return Period(start_s, end_s)


def parse_zone(name: str) -> ZoneInfo:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        raise UserError(name, "is not a time zone", "Name one like Europe/Berlin") from None


def _parse(text: str, zone: tzinfo) -> datetime:
    remedy = "Write it like 2026-03-01 or 2026-03-01T07:00"
    try:
        time = datetime.fromisoformat(text)
    except ValueError:
        raise UserError(text, "is not a date or time", remedy) from None
    if time.year not in _YEARS:
        raise UserError(text, f"is not between {_YEARS.start} and {_YEARS.stop}", remedy)
    return time if time.tzinfo else time.replace(tzinfo=zone)
