"""What the commands and the Python API both accept. `passby --help` imports this."""

from datetime import datetime
from typing import Literal

from roadside.errors import UserError

Recipe = Literal[
    "default",
    "paper",
    "paper-bins",
    "paper-bank",
    "paper-pca",
    "paper-genetic",
    "paper-lj",
    "paper-gradient",
]
BinMinutes = Literal[1, 5, 10, 15, 30, 60]
DAY_MINUTES = 1440


class OptionError(UserError):
    """A wrong option, or options that do not go together. The program exits with 2."""


def parse_time(text: str) -> datetime:
    remedy = "Write a time from 1970 to 2200"
    try:
        time = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        raise OptionError("time", f"{text!r} is not like 2027-01-31T08:00+01:00", remedy) from None
    if not 1970 <= time.year <= 2200:
        raise OptionError("time", f"{text!r} is out of range", remedy)
    return time


def check_bin_minutes(minutes: int | None) -> None:
    if minutes and DAY_MINUTES % minutes:
        raise UserError("--bin-minutes", f"{minutes} does not divide a day", "Try 5, 15 or 60")
