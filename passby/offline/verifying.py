"""What `passby verify` does: count a recording or a site, and compare it with a reference."""

import sqlite3
from contextlib import closing
from dataclasses import dataclass, replace
from datetime import datetime, tzinfo
from pathlib import Path
from typing import NamedTuple

import numpy as np

from central_hub.counts.files.choices import Choices
from central_hub.counts.traffic import ObservedTraffic
from central_hub.reports.period import parse_zone
from central_hub.store.classing import record_check
from central_hub.store.database import open_store, store_path
from central_hub.store.lessons import taught_intervals
from central_hub.store.resolutions import record_count_check
from central_hub.store.traffic import read_traffic
from central_hub.teaching.lessons import tallies_in_use
from central_hub.teaching.tally_file import require_unbroken
from central_hub.verification.clock import REACH_S
from central_hub.verification.comparison import Compared, Counted, Terms, compare, find_clock
from central_hub.verification.reference import SAME_VISIT_S, ReferenceCount, read_reference
from central_hub.verification.results import Verification
from passby.offline.feedback import QUIET, Feedback
from passby.offline.options import OptionError, check_bin_minutes
from passby.offline.report_files import check_files
from roadside.errors import UserError
from roadside.site import Site, load_site
from roadside.storage.files import fingerprint, write_atomically

YEAR_S = 365 * 86_400
LONGEST_SEARCH_S = 31 * 86_400  # of a reference, for a recording that has no date


@dataclass(frozen=True)
class ReplayOptions:
    """How to count recordings. The names are those of the options."""

    channel: int | None = None
    geophone_channel: int | None = None
    model: Path | None = None
    pair_m: float | None = None
    lanes_m: tuple[float, float] | None = None
    models: Path | None = None  # for a site


class PageOptions(NamedTuple):
    html: Path | None
    title: str | None
    place: str | None


def verify(
    source: Path,
    reference: Path | None,
    terms: Terms,
    start: datetime | None,
    time_zone: str | None,
    options: ReplayOptions,
    choices: Choices,
    page: PageOptions,
    feedback: Feedback = QUIET,
) -> Verification:
    check_bin_minutes(terms.bin_minutes)
    check_files(filter(None, (source, reference)), {"html": page.html} if page.html else {})
    compared = _compare(source, reference, terms, start, time_zone, options, choices, feedback)
    if page.html:
        from central_hub.verification.page import as_html

        write_atomically(page.html, as_html(compared, page.title, page.place).encode())
    return compared.result


def _compare(
    source: Path,
    reference: Path | None,
    terms: Terms,
    start: datetime | None,
    time_zone: str | None,
    options: ReplayOptions,
    choices: Choices,
    feedback: Feedback,
) -> Compared:
    site = load_site(source) if source.suffix.lower() == ".toml" else None
    zone = site.time_zone if site and not time_zone else parse_zone(time_zone or "UTC")
    start = start and start.replace(tzinfo=start.tzinfo or zone)
    if site and replace(options, models=None) != ReplayOptions():
        raise OptionError(source, "names its own sensors", "Give a site only --models")
    if options.models and not site:
        raise OptionError("--models", "goes with a site file", "Give a recording --model")
    if site and not options.models and not (reference and _is_only_recorded(site)):
        with closing(open_store(site, create=False)) as db:
            return _verify_store(db, site, zone, reference, start, choices, terms)
    if not reference:
        raise OptionError(source, "has nothing to be compared with", "Name a tally after it")
    read = _read_for_site if site else read_reference
    listed = read(reference, zone, choices, 0.0)  # its faults show before the long work
    traffic = _count(source, site, start, zone, options, feedback)
    origin_s = _origin_s(traffic, start)
    counted = Counted(site.id if site else source.absolute().name, traffic, zone)
    if listed.by_offset:
        listed = read(reference, zone, choices, origin_s)
    elif origin_s < YEAR_S < listed.traffic.vehicles["time_s"][0]:
        return _verify_undated(counted, listed, terms)
    return compare(counted, [listed], terms)


def _read_for_site(
    path: Path, zone: tzinfo, choices: Choices, start_s: float | None
) -> ReferenceCount:
    """A review has one node's times, which are not those of the site's middle."""
    reference = read_reference(path, zone, choices, start_s)
    require_unbroken(path, reference.reviewed)
    return replace(reference, reviewed=None)


def _is_only_recorded(site: Site) -> bool:
    files = [sensor.file for node in site.nodes for sensor in node.sensors.values()]
    return bool(files) and all(files) and not store_path(site).exists()


def _verify_store(
    db: sqlite3.Connection,
    site: Site,
    zone: tzinfo,
    path: Path | None,
    start: datetime | None,
    choices: Choices,
    terms: Terms,
) -> Compared:
    if path:
        references = [_read_for_site(path, zone, choices, start.timestamp() if start else None)]
        if start and not references[0].by_offset:
            raise OptionError(path, "has no column offset_s", "Leave out --start")
    else:
        tallies = [tally.taps for tally in tallies_in_use(db)]
        since_s = tallies[-1][-1].time_s - SAME_VISIT_S
        references = [ReferenceCount.of_taps(taps) for taps in tallies if taps[-1].time_s > since_s]
    times_s = np.concatenate([each.traffic.vehicles["time_s"] for each in references])
    times_s -= terms.clock_ahead_s or 0
    traffic = read_traffic(db, site, times_s.min() - REACH_S, times_s.max() + REACH_S)
    counted = Counted(site.id, traffic, zone, at_hub=True, taught_s=taught_intervals(db))
    compared = compare(counted, references, terms)
    result = compared.result
    record_count_check(
        db,
        traffic,
        result.start.timestamp(),
        result.end.timestamp(),
        compared_s=result.compared_s,
        counted=result.counted,
        tallied=result.tallied,
    )
    if compared.result.confusion:  # what is recorded vouches for the classes too
        record_check(db, result.passed)
    return compared


def _count(
    source: Path,
    site: Site | None,
    start: datetime | None,
    zone: tzinfo,
    options: ReplayOptions,
    feedback: Feedback,
) -> ObservedTraffic:
    from edge_node.classification.model import Model
    from passby.offline import node_replay, site_replay
    from passby.offline.listed_vehicles import traffic_of
    from passby.offline.survey.recorded import survey_files
    from passby.offline.survey.store import is_survey, read_survey_from

    if site:
        return traffic_of(site_replay.site_vehicles(source, options.models, start, feedback))
    if is_survey(source):
        return read_survey_from(source, node_replay.checked_lanes(options.lanes_m), start, zone)
    pair = node_replay.given_pair(options.pair_m, options.lanes_m)
    numbers = node_replay.given_channels(options.channel, options.geophone_channel, pair)
    # Its warnings come back as notes. One about a missing date would only mislead here.
    quiet = Feedback(feedback.progress)
    traffic = survey_files(
        [source], [start] if start else [], numbers, options.model, zone, quiet, pair
    )
    notes = [note for note in traffic.notes if "1970-01-01" not in note]
    used = (Path(file["path"]) for file in traffic.files if file["used"])
    taught_on = Model(options.model).header.taught_on
    if taught_on and any(fingerprint(path) in taught_on for path in used if path.exists()):
        remedy = "Verify it on another recording"
        fault = UserError(
            options.model, "was trained on this sound, so its errors look too small", remedy
        )
        feedback.warn(fault)
        notes.insert(0, str(fault))
    return replace(traffic, notes=tuple(notes))


def _origin_s(traffic: ObservedTraffic, start: datetime | None) -> float:
    """When `offset_s` was 0."""
    if traffic.files:
        return traffic.files[0]["start"].timestamp()
    if start:
        return start.timestamp()
    first_s, _ = traffic.extent() or (0.0, 0.0)
    return first_s if first_s > YEAR_S else 0.0  # a live survey has its own dates


def _verify_undated(counted: Counted, reference: ReferenceCount, terms: Terms) -> Compared:
    """The recording takes its date from the place in the reference where its traffic is found."""
    first_s, last_s = reference.traffic.vehicles["time_s"][[0, -1]]
    if last_s - first_s > LONGEST_SEARCH_S or terms.clock_ahead_s is not None:
        raise UserError(counted.name, "has no date", "Give --start")
    lines = find_clock(reference, _moved(counted.traffic, first_s), last_s - first_s + REACH_S)
    if not lines:
        cause = f"has no date, and its traffic is not found in {reference.name}"
        raise UserError(counted.name, cause, "Give --start")
    note = "The recording has no date, so it takes one from the reference."
    traffic = _moved(counted.traffic, first_s + lines[0].ahead_s).noting(note)
    return compare(replace(counted, traffic=traffic), [reference], terms)


def _moved(traffic: ObservedTraffic, by_s: float) -> ObservedTraffic:
    vehicles = traffic.vehicles.copy()
    vehicles["time_s"] += by_s
    return replace(traffic, vehicles=vehicles, observed=traffic.observed + by_s)
