"""What can be wrong with a pair, in the user's words."""

from typing import Literal

from roadside.errors import UserError

PairFault = Literal["first_silent", "second_silent", "copies", "no_curves", "reversed"]

_WITH_ONE = "so vehicles are counted with one, and have no direction or speed"
_CABLE = "Check its cable, power and gain"
_CAUSES: dict[PairFault, tuple[str, str]] = {
    "first_silent": (f"its first microphone is silent, {_WITH_ONE}", _CABLE),
    "second_silent": (f"its second microphone is silent, {_WITH_ONE}", _CABLE),
    "copies": (
        f"its two channels are copies, {_WITH_ONE}",
        "Use a true stereo input, and switch off any mono mix",
    ),
    "no_curves": (
        f"no sound moves between its microphones, {_WITH_ONE}",
        "Place them apart along the road, and run `passby check`",
    ),
    "reversed": (
        "one microphone has reversed polarity, which passby corrects within seconds of a start",
        "Swap that microphone's two signal wires",
    ),
}
PAIR_FAULTS = {fault: UserError("the pair", *words) for fault, words in _CAUSES.items()}
