"""What a new result adds to vehicles that must stay as they are."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from roadside.messages.vehicle import Vehicle


def already_known(found: Sequence[Vehicle], known: Iterable[Vehicle]) -> set[int]:
    """The indices in `found` of the vehicles that are among the known.

    Each known one is paired with at most one, by the number of votes that they share.
    """
    users = defaultdict(list)
    for new, vehicle in enumerate(found):
        for vote in zip(vehicle.nodes, vehicle.votes, strict=False):
            users[vote].append(new)
    shared = Counter(
        (new, old)
        for old, vehicle in enumerate(known)
        for vote in zip(vehicle.nodes, vehicle.votes, strict=False)
        for new in users[vote]
    )
    pairs: dict[int, int] = {}
    for (new, old), _ in shared.most_common():
        if new not in pairs and old not in pairs.values():
            pairs[new] = old
    return set(pairs)
