"""What must be said to turn the vehicles already published into those just fused.

A vehicle keeps the id of the published one with which it has the most votes in common.
"""

from collections import Counter
from collections.abc import Sequence

from central_hub.fusion.passages import Passage
from central_hub.store.vehicles import Entry
from roadside.messages.vehicle import Vehicle


def correct(
    stored: Sequence[Entry], passages: Sequence[Passage], span_s: tuple[int, int], ripe: set[str]
) -> list[Entry]:
    """The entries that change, withdrawals first.

    `stored` reaches into the neighbouring spans, since a late vote can move a vehicle from one
    to the next. Passages whose ids are not in `ripe` are still under way, and change nothing.
    """
    owners: dict[str, list[int]] = {}
    for at, entry in enumerate(stored):
        for vote in entry.own_votes:
            owners.setdefault(vote, []).append(at)
    common = Counter(
        (new, old)
        for new, passage in enumerate(passages)
        for vote in passage.own_peaks
        for old in owners.get(vote, ())
    )
    heirs: dict[int, int] = {}
    formers: dict[int, int] = {}
    for new, old in sorted(
        common, key=lambda pair: (stored[pair[1]].vehicle.withdrawn, -common[pair])
    ):
        if new not in formers and old not in heirs:
            formers[new], heirs[old] = old, new

    gone = [
        at
        for at, entry in enumerate(stored)
        if at not in heirs
        and not entry.vehicle.withdrawn
        and span_s[0] <= entry.first_vote_s < span_s[1]
    ]
    changes = [stored[at]._replace(vehicle=_revised(stored[at], withdrawn=True)) for at in gone]
    used_ids = {entry.vehicle.id for entry in stored}
    for new, passage in enumerate(passages):
        if passage.vehicle.id not in ripe:
            continue
        entry = Entry(passage.vehicle, passage.own_peaks, passage.first_s)
        absorbed = tuple(stored[old].vehicle.id for old in gone if common[new, old])
        if new in formers:
            former = stored[formers[new]]
            kept = former.vehicle.model_dump(include={"id", "revision", "supersedes"})
            entry = entry._replace(vehicle=entry.vehicle.model_copy(update=kept))
            if entry != former or absorbed:
                supersedes = tuple(dict.fromkeys(former.vehicle.supersedes + absorbed))
                changes.append(entry._replace(vehicle=_revised(entry, supersedes=supersedes)))
        else:
            vehicle_id = entry.vehicle.id
            while vehicle_id in used_ids:  # its first vote once began another vehicle
                vehicle_id += "x"
            changes.append(
                entry._replace(vehicle=entry.vehicle.model_copy(update={"id": vehicle_id}))
            )
    return changes


def _revised(entry: Entry, **fields: object) -> Vehicle:
    return entry.vehicle.model_copy(update={"revision": entry.vehicle.revision + 1, **fields})
