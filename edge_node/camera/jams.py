"""Which of a user's labels mean that the road is congested."""

import re
from collections.abc import Sequence

from roadside.errors import UserError

_USUAL = re.compile(
    r"(\d+ )?((very|heavily|severely|extremely|traffic) )?"
    r"(congest(ed|ion)|jam(med)?|heavy|high|severe|dense|queue|queue?ing|stopped|stationary"
    r"|standstill|gridlock(ed)?|stop and go)( traffic| congestion| density)?"
)


def jam_labels(classes: Sequence[str], named: Sequence[str] | None = None) -> list[str]:
    """Those that the site file names, or else those with a usual English name for a jam."""
    if named is None:
        return [label for label in classes if _USUAL.fullmatch(_words(label))]
    for name in named:
        if _words(name) not in map(_words, classes):
            remedy = f"Choose among {', '.join(classes)}"
            raise UserError("camera.congested", f"the model has no level {name!r}", remedy)
    return [label for label in classes if _words(label) in map(_words, named)]


def _words(label: str) -> str:
    return re.sub(r"[\s_-]+", " ", label.casefold()).strip()
