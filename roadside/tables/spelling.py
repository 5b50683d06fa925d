"""One spelling for what people write in several: column titles and labels."""

import re
import unicodedata
from collections.abc import Sequence

from roadside.labels import BACKGROUND, ROLL_UP, UNKNOWN

_KEYWORDS = {*ROLL_UP, BACKGROUND, UNKNOWN, "forward", "backward"}


def name_of(title: str) -> str:
    """`Speed (km/h)` and `speed_kmh` are one name."""
    plain = unicodedata.normalize("NFKC", title).casefold().replace("km/h", "kmh")
    return "_".join(re.findall(r"[^\W_]+", plain))


def spelt_alike(labels: Sequence[str]) -> list[str]:
    """`Container Truck` is passby's `container_truck`.

    Other labels that differ only in letter case take their first spelling.
    """
    firsts: dict[str, str] = {}
    spelt = {}
    for text in dict.fromkeys(labels):
        label = unicodedata.normalize("NFC", text)
        known = name_of(label)
        spelt[text] = known if known in _KEYWORDS else firsts.setdefault(label.casefold(), label)
    return [spelt[text] for text in labels]
