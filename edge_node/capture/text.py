"""Numbers as hobby firmware prints them: bytes in, runs of samples out, with no I/O.

A line is one moment, with a number for each channel. A long line, or numbers with no line ends
at all, are successive samples of one channel. An unreadable line repeats the one before it.
"""

import re
from collections import Counter

import numpy as np

from edge_node.capture.frames import Run

MAX_CHANNELS = 8
OPENING_ROWS = 16  # it takes this many rows of one width to tell numbers from noise
LONGEST_REST = 4096
_COMMAS = bytes.maketrans(b",;", b"  ")
_LABEL = re.compile(rb"[A-Za-z_]\w*:")  # as for the Arduino plotter: "geo:512"
_LARGEST = 1e12


class TextReader:
    def __init__(self) -> None:
        self._rest = b""
        self._width = 0
        self._single_line = False
        self._last: list[float] | None = None

    def feed(self, chunk: bytes) -> list[Run]:
        self._rest += chunk.translate(_COMMAS)
        if not self._width and not self._learn_layout():
            self._rest = self._rest[-LONGEST_REST:]
            return []
        ends = b" \t\r\n" if self._single_line else b"\r\n"
        cut = max(map(self._rest.rfind, ends)) + 1
        text, self._rest = _LABEL.sub(b" ", self._rest[:cut]), self._rest[cut:][-LONGEST_REST:]
        follows = self._last is not None
        rows, patched = [], 0
        for line in text.split() if self._single_line else filter(bytes.strip, text.splitlines()):
            if len(row := _numbers(line)) == self._width:
                self._last = row
            elif self._last is None:
                continue
            else:
                patched += 1
            rows.append(self._last)
        return [Run(np.array(rows, np.float32), 0, follows, patched)] if rows else []

    def _learn_layout(self) -> bool:
        text = _LABEL.sub(b" ", self._rest)
        lines = [_numbers(line) for line in text.splitlines()]
        widths = Counter(len(row) for row in lines[1:-1] if 0 < len(row) <= MAX_CHANNELS)
        if widths and max(widths.values()) >= OPENING_ROWS:
            self._width = widths.most_common(1)[0][0]
            self._rest = b"".join(self._rest.splitlines(keepends=True)[1:])  # it may be a part
        elif sum(len(row) for row in lines if len(row) > MAX_CHANNELS) >= 2 * OPENING_ROWS:
            self._width, self._single_line = 1, True
            self._rest = self._rest.split(maxsplit=1)[1]
        return self._width > 0


def _numbers(line: bytes) -> list[float]:
    try:
        row = [float(word) for word in line.split()]
    except ValueError:
        return []
    return row if all(abs(number) < _LARGEST for number in row) else []
