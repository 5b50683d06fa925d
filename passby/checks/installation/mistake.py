"""One thing that is wrong with a site."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Mistake:
    kind: Literal["swapped", "position", "clock", "gain", "unheard"]
    nodes: tuple[str, ...]
    detail: str
    remedy: str
