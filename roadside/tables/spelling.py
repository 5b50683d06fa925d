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

    Other labels that differ only in letter case, width or a last full stop take the first of
    their plain spellings.
    """
    firsts: dict[str, str] = {}
    spelt = {}
    for text in sorted(dict.fromkeys(labels), key=lambda text: text != _plain(text)):
        label = unicodedata.normalize("NFC", text)
        known, key = name_of(label), _plain(label).casefold()
        spelt[text] = known if known in _KEYWORDS else firsts.setdefault(key, label)
    return [spelt[text] for text in labels]


def _plain(label: str) -> str:
    return unicodedata.normalize("NFKC", label).removesuffix(".") or label
