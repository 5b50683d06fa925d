"""A person's answers, kept in the tally file itself, which is written at every answer."""

from collections.abc import Sequence
from pathlib import Path
from threading import Lock

import numpy as np

from central_hub.counts.coverage import Intervals
from central_hub.teaching.tally_file import REVIEWED
from roadside.errors import UserError
from roadside.storage.files import write_atomically
from roadside.tables.reading import read_table
from roadside.tables.writing import table_text

# An answer vouches for the time as far as halfway to the next mark, if the page showed it.
SHOWN_S = 10.0
_SAME_S = 0.3  # an earlier answer this close to a mark is about it
_TITLES = ("offset_s", "label", *REVIEWED)


def read_answers(path: Path) -> dict[float, str]:
    """By time. Any other file is refused, since writing it again would lose some of it."""
    if not path.exists():
        return {}
    table = read_table(path, allow_empty=True)
    if not all(title in table for title in _TITLES):
        raise UserError(path, "is not a tally of `passby review`", "Name another file with --out")
    for name, title in table.titles.items():
        if name not in _TITLES and len(table.sample(name)):
            cause = f"has a column {title!r}, which saving would delete"
            raise UserError(path, cause, "Keep a copy, and remove that column")
    if not len(table):
        return {}
    return dict(zip(table.numbers("offset_s").round(3).tolist(), table.labels(), strict=True))


class ReviewTally:
    def __init__(self, path: Path, found_s: Sequence[float], observed: Intervals) -> None:
        self.path, self._found_s, self._observed = path, np.array(found_s), observed
        self._lock, self._content = Lock(), self._on_disk()
        self.answers: dict[float, str] = {}  # `background` is no vehicle
        for time_s, label in read_answers(path).items():
            if not 0 <= time_s <= observed[-1, 1]:
                cause = f"has a row at {time_s:g} s, outside the recording"
                raise UserError(path, cause, "Name this recording's own tally with --out")
            near_s = self._found_s[
                slice(*self._found_s.searchsorted([time_s - _SAME_S, time_s + _SAME_S]))
            ]
            free_s = (at_s for at_s in near_s.tolist() if at_s not in self.answers)
            self.answers[min(free_s, key=lambda at_s: abs(at_s - time_s), default=time_s)] = label
        if self._content is None:
            self._save(self.answers)  # a folder that cannot be written shows now

    def answer(self, time_s: float, label: str | None) -> None:
        """None takes an answer back. A time with no mark is a pass that was missed."""
        if not 0 <= time_s <= self._observed[-1, 1]:
            raise UserError(f"{time_s:g} s", "is outside the recording", "Choose another time")
        with self._lock:
            answers = {at_s: own for at_s, own in self.answers.items() if at_s != time_s}
            self._save(answers | {time_s: label} if label else answers)

    def _save(self, answers: dict[float, str]) -> None:
        if self._on_disk() not in (self._content, None):
            remedy = "Start `passby review` again, to go on from that version"
            raise UserError(self.path, "was changed by another program", remedy)
        times_s = np.array(sorted(answers))
        marks_s = np.r_[-np.inf, np.union1d(self._found_s, times_s), np.inf]
        at = marks_s.searchsorted(times_s)
        from_s = np.maximum((marks_s[at - 1] + times_s) / 2, times_s - SHOWN_S).clip(0)
        to_s = np.minimum((marks_s[at + 1] + times_s) / 2, times_s + SHOWN_S)
        columns = (each.round(3).tolist() for each in (times_s, from_s, to_s))
        rows = ((at_s, answers[at_s], *ends) for at_s, *ends in zip(*columns, strict=True))
        content = table_text(_TITLES, rows).encode()
        try:
            write_atomically(self.path, content)
        except OSError as error:
            raise UserError(self.path, str(error.strerror), "Free space, or give --out") from error
        self.answers, self._content = answers, content

    def _on_disk(self) -> bytes | None:
        return self.path.read_bytes() if self.path.exists() else None
