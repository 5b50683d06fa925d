"""How the stored layouts change.

what happened                     the new layout holds from    earlier vehicles
the site file was edited          the hub's next start         stay
an upgrade brought a new fusion   the hub's next start         stay; late votes can only add
`formerly` dates a move           its `until`                  stay, up to that time
`passby layout --correct`         the time that the user gave  are fused again
"""

import math
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from central_hub.fusion.version import FUSION_VERSION
from central_hub.store import bins, windows
from central_hub.store.feeds import latest_change
from central_hub.store.layouts import (
    SiteLayout,
    layout_at,
    layout_of,
    read_layouts,
    windows_reading,
    write_layouts,
)
from central_hub.store.votes import times_with_votes
from roadside.messages.message import utc
from roadside.site import Node, Site
from roadside.storage.database import transaction


@dataclass(frozen=True)
class Move:
    node: str
    stored_m: float
    corrected_m: float


def adopt_layout(db: sqlite3.Connection, site: Site, now_s: float, clock_is_right: bool) -> None:
    """Make the site file's layout, and this release's fusion, hold from now on."""
    if not clock_is_right:  # after a power cut it may show 1970, which is before all the record
        now_s = max(now_s, windows.read_progress(db).clock_s, bins.last_final_s(db))
    from_s, present = math.ceil(now_s), layout_of(site)
    with transaction(db):
        layouts = read_layouts(db, site)
        changed_s = math.inf
        if layouts[-1].fusion != FUSION_VERSION:
            windows.keep_results(db, -math.inf)
            layouts = [replace(layout, kept_change=latest_change(db)) for layout in layouts]
        if layouts[-1].fusion != FUSION_VERSION or _differ(layouts[-1].site, present, from_s):
            windows.keep_results(db, from_s)  # what a wrong clock has dated in the future
            layouts = [layout for layout in _split(layouts, from_s) if layout.from_s < from_s]
            layouts.append(SiteLayout(present, from_s, kept_change=latest_change(db)))
            changed_s = from_s
        for node in present.nodes:
            for place in sorted(node.formerly, key=lambda place: place.until):
                moved_s = math.ceil(place.until.timestamp())
                if dated := _date_move(layouts, node.id, place.position_m, moved_s):
                    layouts, changed_s = dated, min(changed_s, moved_s)
        write_layouts(db, layouts)
        if changed_s < math.inf:
            _fuse_again(db, layouts, changed_s)


def misplaced(layout: SiteLayout, site: Site, from_s: float) -> list[Move]:
    """The site file's nodes that the layout has in another position, at some time from `from_s`."""
    stored = {node.id: node for node in layout.site.nodes}
    return [
        move
        for node in layout_of(site).nodes
        if node.id in stored
        for move in _moves(stored[node.id], node, max(from_s, layout.from_s), layout.until_s)
    ]


def correct_positions(db: sqlite3.Connection, site: Site, from_s: int) -> None:
    """Give the nodes the site file's positions from this time on. Call it within a transaction."""
    layouts = _split(read_layouts(db, site), from_s)
    for at, layout in enumerate(layouts):
        if layout.from_s >= from_s and (moves := misplaced(layout, site, from_s)):
            nodes = {move.node: layout_of(site).node(move.node) for move in moves}
            layouts[at] = replace(_with(layout, nodes), kept_change=0)
            windows.release_results(db, layout.from_s, layout.until_s)
    write_layouts(db, layouts)
    _fuse_again(db, layouts, from_s)


def _differ(stored: Site, present: Site, from_s: int) -> bool:
    """From this time on. So it is no change to delete a `formerly` that has passed."""
    nodes = {node.id: node for node in stored.nodes}
    if (stored.one_way, set(nodes)) != (present.one_way, {node.id for node in present.nodes}):
        return True
    return any(_moves(nodes[node.id], node, from_s, math.inf) for node in present.nodes)


def _moves(stored: Node, node: Node, start_s: float, end_s: float) -> list[Move]:
    untils_s = [math.ceil(place.until.timestamp()) for place in (*stored.formerly, *node.formerly)]
    times_s = [start_s, *(at_s for at_s in untils_s if start_s < at_s < end_s)]
    moves = (Move(node.id, _position_m(stored, at_s), _position_m(node, at_s)) for at_s in times_s)
    return [move for move in moves if move.stored_m != move.corrected_m]


def _position_m(node: Node, time_s: float) -> float:
    return node.place_at(utc(max(time_s, 0))).position_m


def _date_move(
    layouts: list[SiteLayout], node_id: str, former_m: float, moved_s: int
) -> list[SiteLayout] | None:
    """The hub hears of a move at its next start. None unless that was after `moved_s`."""
    layouts = _split(layouts, moved_s)
    first = layouts.index(layout_at(layouts, moved_s))
    for at, layout in enumerate(layouts[first:], first):
        node = next((node for node in layout.site.nodes if node.id == node_id), None)
        if node is None:
            break
        if _position_m(node, layout.from_s) != former_m:
            layouts[first:at] = [_with(each, {node_id: node}) for each in layouts[first:at]]
            return layouts if at > first else None
    return None


def _split(layouts: Iterable[SiteLayout], at_s: int) -> list[SiteLayout]:
    parts = []
    for layout in layouts:
        if layout.from_s < at_s < layout.until_s:
            parts += [replace(layout, until_s=at_s), replace(layout, from_s=at_s)]
        else:
            parts.append(layout)
    return parts


def _with(layout: SiteLayout, nodes: Mapping[str, Node]) -> SiteLayout:
    placed = tuple(nodes.get(node.id, node) for node in layout.site.nodes)
    return replace(layout, site=layout.site.model_copy(update={"nodes": placed}))


def _fuse_again(db: sqlite3.Connection, layouts: list[SiteLayout], from_s: float) -> None:
    """From this time on the windows may have another length, so they are made anew."""
    windows.forget(db, from_s)
    starts_s = windows_reading(layouts, times_with_votes(db, from_s))
    windows.touch(db, (at_s for at_s in starts_s if at_s >= from_s), windows.read_progress(db))
    bins.mark_stale_from(db, from_s)
