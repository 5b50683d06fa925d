"""Numbers as hobby firmware prints them: bytes in, runs of samples out, with no I/O.

A line is one moment, with a number for each channel. Lines with different names that come in turn
are one moment together. A long line, or numbers with no line ends at all, are successive samples
of one channel. An unreadable line repeats the one before it.
"""

import re
from collections import Counter
from collections.abc import Iterator

import numpy as np

from edge_node.capture.frames import Run
from edge_node.capture.text_lines import Line, is_message, parse_line

OPENING_ROWS = 16  # it takes this many lines of one shape to tell numbers from noise
LONGEST_REST = 16_384  # holds the opening rows of eight channels that each have a line
_IN_TURN = 0.75  # lines that come in turn are about as frequent as each other
_COMMAS = bytes.maketrans(b",;", b"  ")
_ONE_SAMPLE = re.compile(r"(.*[:=\[(])?#[\])}]*")
_LARGEST = 1e12  # no sample is larger, though a time in microseconds may be


class TextReader:
    def __init__(self) -> None:
        self.example = ""  # a line of text, while no layout is found
        self._rest = b""
        self._is_series = False
        self._limits: dict[str, list[float]] = {}  # for each shape of a moment, in channel order
        self._latest: dict[str, list[float]] = {}
        self._arrived: set[str] = set()  # of this moment
        self._follows = False

    def feed(self, chunk: bytes) -> list[Run]:
        self._rest += chunk.translate(_COMMAS)
        if not self._limits and not self._learn_layout():
            self._rest = self._rest[-LONGEST_REST:]
            return []
        ends = b" \t\r\n" if self._is_series else b"\r\n"
        cut = max(map(self._rest.rfind, ends)) + 1
        text, self._rest = self._rest[:cut], self._rest[cut:][-LONGEST_REST:]
        rows, patched = [], 0
        for is_whole in self._moments(text):
            if len(self._latest) == len(self._limits):
                rows.append([number for shape in self._limits for number in self._latest[shape]])
                patched += not is_whole
        if not rows:
            return []
        follows, self._follows = self._follows, True
        return [Run(np.array(rows), 0, follows, patched)]

    def _moments(self, text: bytes) -> Iterator[bool]:
        """Stops at the end of each moment, to say whether all of it was read."""
        *others, last = self._limits
        for shape, numbers in _series(text) if self._is_series else _lines(text):
            if shape not in self._limits and (others or is_message(shape, last)):
                continue
            if shape in self._arrived:  # the last line of the moment before was damaged
                self._arrived.clear()
                yield False
            limits = self._limits.get(shape)
            if limits and all(abs(x) < limit for x, limit in zip(numbers, limits, strict=True)):
                self._latest[shape] = numbers
                self._arrived.add(shape)
            if shape not in others:
                yield len(self._arrived) == len(self._limits)
                self._arrived.clear()

    def _learn_layout(self) -> bool:
        printed = self._rest.splitlines(keepends=True)
        lines = [parse_line(line.rstrip(b"\r\n")) for line in printed]
        whole = [line for line in lines[1:-1] if line.shape.isprintable()]
        rows = [line for line in whole if line.numbers and not line.is_series]
        counts = Counter(line.shape for line in rows)
        if (most := max(counts.values(), default=0)) >= OPENING_ROWS:
            found = {shape: numbers for shape, numbers in rows if counts[shape] >= _IN_TURN * most}
            # By name, since the port can open at any line.
            for shape in sorted(found, key=lambda shape: re.sub(r"\d+", _padded, shape.lower())):
                self._limits[shape] = [max(_LARGEST, 2 * min(abs(x), 1e20)) for x in found[shape]]
            self._rest = b"".join(printed[1:])  # the first may be a part
        elif len(_opening_series(self._rest)) >= 2 * OPENING_ROWS:
            self._limits, self._is_series = {"#": [_LARGEST]}, True
            self._rest = self._rest.split(maxsplit=1)[1]
        elif len(lines) > 2:
            is_text = len(whole) >= _IN_TURN * (len(lines) - 2)
            shown = (line.strip().decode(errors="replace") for line in printed[-2:0:-1])
            self.example = next(filter(None, shown), "") if is_text else ""
        return bool(self._limits)


def _padded(digits: re.Match[str]) -> str:
    return digits[0].zfill(3)


def _lines(text: bytes) -> Iterator[Line]:
    return map(parse_line, filter(bytes.strip, text.splitlines()))


def _opening_series(text: bytes) -> list[float]:
    """The text's first and last words may be parts, such as `o:512` of `geo:512`."""
    lines = _lines(text.partition(b" ")[2].rpartition(b" ")[0] or text)
    return [
        x for line in lines if line.is_series and line.shape.isprintable() for x in line.numbers
    ]


def _series(text: bytes) -> Iterator[Line]:
    for line in map(parse_line, text.split()):
        if line.numbers or not line.shape.isprintable():
            is_sample = len(line.numbers) == 1 and _ONE_SAMPLE.fullmatch(line.shape)
            yield Line("#" if is_sample else "", line.numbers)
