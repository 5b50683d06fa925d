"""One line that firmware prints, taken apart into its numbers and its shape.

The shape is the line with `#` for each number, and with no separators: `AIN0: 512  0.10V` has the
shape `AIN0:##V`. Lines of one shape hold the same channels.
"""

import re
from difflib import SequenceMatcher
from functools import lru_cache
from typing import NamedTuple

MAX_CHANNELS = 8  # in a row; more are successive samples
# Digits that follow a letter are part of a name. Arduino prints nan, inf or ovf for a bad float.
_NUMBER = re.compile(
    r"(?<![\w.])([-+]?(?:(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?|(?:nan|inf|ovf)\b))",
    re.ASCII | re.IGNORECASE,
)
_COLOUR_OR_TIME = re.compile(r"\x1b\[[\d; ]*m|\b\d{4}[-/]\d\d[-/]\d\dT?|\d\d?:\d\d:\d\d(?:\.\d+)?")
# "Sensor 1:", "ch[1] =" or a line's opening "1:"
_NAME_S_NUMBER = re.compile(r"(?:(?<=[A-Za-z])[ \[#]+|^)(\d\d?)\]? *(?=[:=])")
_SEPARATORS = str.maketrans("", "", " \t,;")
_LEAST_MESSAGE = 3  # characters; a line with fewer around its numbers is a damaged one
_ALIKE = 0.6  # difflib's own rule for a close match


class Line(NamedTuple):
    shape: str
    numbers: list[float]

    @property
    def is_series(self) -> bool:
        """Whether it holds successive samples of one channel."""
        return len(self.numbers) > MAX_CHANNELS and len(set(self.shape.split("#")[1:-1])) == 1


def parse_line(printed: bytes) -> Line:
    # A byte that is not text becomes a character that is not printable.
    text = _COLOUR_OR_TIME.sub(" ", printed.decode(errors="surrogateescape"))
    parts = _NUMBER.split(_NAME_S_NUMBER.sub(r"_\1", text).replace("#", "_"))
    numbers = [float(word.lower().replace("ovf", "nan")) for word in parts[1::2]]
    return Line("#".join(parts[::2]).translate(_SEPARATORS), numbers)


@lru_cache(maxsize=64)
def is_message(shape: str, usual: str) -> bool:
    """Whether a line is other text, such as `battery 3.7 V`, and not a damaged usual line."""
    is_text = shape.isprintable() and len(shape.replace("#", "")) >= _LEAST_MESSAGE
    return is_text and SequenceMatcher(None, shape, usual).ratio() < _ALIKE
