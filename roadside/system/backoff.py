"""How long to wait before trying again."""


class Backoff:
    """A wait that doubles with each failure, up to a limit."""

    def __init__(self, first_s: float, longest_s: float) -> None:
        self.wait_s = self._first_s = first_s
        self._longest_s = longest_s

    def lengthen(self) -> None:
        self.wait_s = min(2 * self.wait_s, self._longest_s)

    def reset(self) -> None:
        self.wait_s = self._first_s
