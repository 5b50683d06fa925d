"""The site's layouts, each with the time in which it held, and the fusion windows of that time."""

import json
import math
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from central_hub.fusion.version import FUSION_VERSION
from central_hub.fusion.windows import LOOK_BACK_S, Fuser
from roadside.site import Node, Site

BEGINNING_S = -(2**53)  # the first layout also holds for votes with a date that is too early
_PLACE = {"id", "position_m", "side", "formerly"}  # not sensors, whose addresses hold passwords


class Window(NamedTuple):
    """A fusion window. One in which the layout changed is two, with the same `origin_s`."""

    start_s: int
    end_s: int
    origin_s: int


@dataclass(frozen=True)
class SiteLayout:
    site: Site  # with the `one_way` and the listening nodes of that time
    from_s: int = BEGINNING_S
    until_s: int = -BEGINNING_S
    fusion: int = FUSION_VERSION
    kept_change: int = 0

    @cached_property
    def fuser(self) -> Fuser:
        return Fuser(self.site)

    def holds_at(self, time_s: float) -> bool:
        return self.from_s <= time_s < self.until_s

    def window_at(self, time_s: float) -> Window:
        origin_s = self.fuser.start_of(time_s)
        end_s = min(origin_s + self.fuser.window_s, self.until_s)
        return Window(max(origin_s, self.from_s), end_s, origin_s)


def layout_of(site: Site) -> Site:
    """The site, with only what fusion needs to know of its nodes."""
    return _from_json(site, _to_json(site))


def read_layouts(db: sqlite3.Connection, site: Site) -> list[SiteLayout]:
    """In order, and for all time. Until a hub has stored a layout, the site file gives it."""
    rows = db.execute(
        "SELECT layout, from_s, lead(from_s, 1, ?) OVER (ORDER BY from_s), fusion, kept_change"
        " FROM layouts ORDER BY from_s",
        (-BEGINNING_S,),
    )
    layouts = [SiteLayout(_from_json(site, text or _to_json(site)), *rest) for text, *rest in rows]
    return layouts or [SiteLayout(layout_of(site))]


def write_layouts(db: sqlite3.Connection, layouts: Iterable[SiteLayout]) -> None:
    rows = [(each.from_s, _to_json(each.site), each.fusion, each.kept_change) for each in layouts]
    db.execute("DELETE FROM layouts")
    db.executemany("INSERT INTO layouts VALUES (?, ?, ?, ?)", rows)


def layout_at(layouts: Sequence[SiteLayout], time_s: float) -> SiteLayout:
    return next(layout for layout in layouts if time_s < layout.until_s)


def layouts_between(
    layouts: Iterable[SiteLayout], start_s: float, end_s: float
) -> Iterator[tuple[SiteLayout, float, float]]:
    """Each with its part of the period."""
    for layout in layouts:
        if layout.from_s < end_s and start_s < layout.until_s:
            yield layout, max(start_s, layout.from_s), min(end_s, layout.until_s)


def longest_hold_s(layouts: Iterable[SiteLayout]) -> float:
    return max(layout.fuser.hold_s for layout in layouts)


def windows_reading(layouts: Iterable[SiteLayout], times_s: Sequence[float]) -> set[int]:
    """The start of each window that reads a vote of one of these times."""
    first_s, last_s = min(times_s, default=math.inf), max(times_s, default=-math.inf)
    starts_s = set()
    for layout in layouts:
        fuser = layout.fuser
        if first_s - fuser.hold_s < layout.until_s and last_s + fuser.hold_s > layout.from_s:
            shifts_s = -fuser.reach_s, 0, LOOK_BACK_S
            origins_s = {fuser.start_of(at_s + shift) for at_s in times_s for shift in shifts_s}
            windows = map(layout.window_at, origins_s)
            starts_s |= {window.start_s for window in windows if window.start_s < window.end_s}
    return starts_s


def nodes_ever(db: sqlite3.Connection, site: Site) -> set[str]:
    """Those of the site file and of any layout, and those of which the store holds something."""
    sites = site, *(layout.site for layout in read_layouts(db, site))
    nodes = {node.id for each in sites for node in each.nodes}
    for table in "votes", "listening":
        query, node = f"SELECT min(node) FROM {table} WHERE node > ?", ""
        while node := db.execute(query, (node,)).fetchone()[0]:
            nodes.add(node)
    return nodes


def _to_json(site: Site) -> str:
    nodes = sorted(site.listeners or site.nodes, key=lambda node: (node.position_m, node.id))
    places = [node.model_dump(mode="json", include=_PLACE) for node in nodes]
    return json.dumps({"one_way": site.one_way, "nodes": places})


def _from_json(site: Site, text: str) -> Site:
    stored = json.loads(text)
    nodes = tuple(map(Node.model_validate, stored["nodes"]))
    return site.model_copy(update={"one_way": stored["one_way"], "nodes": nodes})
