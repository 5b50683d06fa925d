"""A model for each node, from its recording and a tally of what passed: classes and counting."""

from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from itertools import compress, takewhile
from pathlib import Path
from typing import NamedTuple

from central_hub.counts.coverage import Intervals, are_within, merge_intervals
from central_hub.counts.tally import Tap
from central_hub.fusion import fuse
from central_hub.teaching.lessons import split_at_breaks
from central_hub.teaching.matching import LONGEST_LAG_S, match
from central_hub.teaching.passing_times import Runs, passing_times
from central_hub.teaching.tally_file import read_tally, read_taps
from central_hub.teaching.training_labels import TrainingLabels
from edge_node.classification.features.bands import band_energies
from edge_node.classification.gate_model import load_gate
from edge_node.classification.model import Model
from edge_node.classification.training.export import with_counting, with_header
from edge_node.classification.training.trained import Trained
from edge_node.detection.counting_rule import ScoredCandidate
from edge_node.detection.events import Block, Pass
from edge_node.detection.listener import passes_in
from edge_node.recordings.dated_blocks import DatedBlocks
from edge_node.recordings.reading import recorded_blocks
from edge_node.recordings.timeline import Timeline
from edge_node.teaching.counting import MIN_TAPPED_SHARE, CountingResult, teach_counting
from edge_node.teaching.validation import TrainingPass, permutation_test, train_on_passes
from passby.offline.feedback import QUIET, Feedback, attempt
from passby.offline.node_replay import NODE_ID, votes_on
from passby.offline.site_replay import recorded_nodes
from roadside.errors import UserError
from roadside.messages.teaching import MIN_REVIEWED, MIN_TAPS
from roadside.site import Node, Site
from roadside.site.sensors import Channel, Sensor
from roadside.storage.files import fingerprint
from roadside.system.cores import on_all_cores


class TaughtModel(NamedTuple):
    content: bytes
    trained: Trained | None  # None if the tally has one class, and so teaches counting alone
    counting: CountingResult | None  # None if the tally is too short or too incomplete for that


class _Heard(NamedTuple):
    passes: list[Pass]
    candidates: Sequence[ScoredCandidate]


def train_site(
    site: Site, labels_path: Path, feedback: Feedback = QUIET
) -> dict[str, TaughtModel | UserError]:
    """Each node's model, or the reason why it heard too little for one."""
    taps, nodes = read_taps(labels_path, start_s=0.0), recorded_nodes(site)
    found = on_all_cores(partial(_hear_node, taps=taps), nodes, feedback.stage(0, 0.5).progress)
    heard = {node.id: each for node, each in zip(nodes, found, strict=True)}
    return _teach(site, heard, taps, labels_path, feedback.stage(0.5, 1))


def train_recording(timeline: Timeline, labels_path: Path, feedback: Feedback) -> TaughtModel:
    taps, reviewed = read_tally(labels_path, start_s=0.0)
    blocks = DatedBlocks(timeline.recordings, feedback.stage(0, 0.8).progress)
    heard = _hear(blocks, blocks.channels, taps)
    # With no site file to say otherwise, the tally lists all the traffic that is to be counted.
    node = Node(id=NODE_ID, microphone=Sensor(file=timeline.recordings[0].path))
    site = Site(id=NODE_ID, nodes=(node,), one_way=True)
    results = _teach(site, {node.id: heard}, taps, labels_path, feedback.stage(0.8, 1), reviewed)
    [result] = results.values()
    if isinstance(result, UserError):
        raise result
    start_s, end_s = (blocks.origin_epoch_s + taps[end].time_s for end in (0, -1))
    files = (
        fingerprint(dated.path)
        for dated in timeline.recordings
        if dated.start_epoch_s <= end_s and dated.end_epoch_s >= start_s
    )
    return result._replace(content=with_header(result.content, taught_on=tuple(files)))


def _hear_node(node: Node, taps: Sequence[Tap]) -> _Heard:
    return _hear(recorded_blocks(node.sensors), node.sensors, taps)


def _hear(blocks: Iterable[Block], channels: Iterable[Channel], taps: Sequence[Tap]) -> _Heard:
    """Only the passes around the tally are kept, so a long recording takes no more memory."""
    reach_s = 2 * LONGEST_LAG_S
    around = merge_intervals([(tap.time_s - reach_s, tap.time_s + reach_s) for tap in taps])
    end_s = around[-1, 1]
    gate = load_gate()
    gate.scored = deque()
    passes = takewhile(lambda each: each.time_s < end_s, passes_in(blocks, channels, gate))
    return _Heard([each for each in passes if are_within(around, each.time_s)], gate.scored)


def _teach(
    site: Site,
    heard: Mapping[str, _Heard],
    taps: Sequence[Tap],
    source: Path,
    feedback: Feedback,
    reviewed: Intervals | None = None,
) -> dict[str, TaughtModel | UserError]:
    """A review has exact times and every vehicle, but only within the `reviewed` time."""
    votes = [vote for node in heard for vote in votes_on(heard[node].passes, node, Model.starter())]
    vehicles = fuse(site, votes)
    candidates = {node: heard[node].candidates for node in heard}
    if reviewed is None:
        matchings = [match(run, vehicles) for run in split_at_breaks(taps)]
        runs = passing_times(matchings, site)
    else:
        inside = are_within(reviewed, [vehicle.time.timestamp() for vehicle in vehicles])
        matchings = [match(taps, list(compress(vehicles, inside)), known_lag_s=0.0)]
        runs = {node: [[tap.time_s for tap in taps]] for node in heard}
        for node, own in candidates.items():
            inside = are_within(reviewed, [each.time_s for each in own])
            candidates[node] = list(compress(own, inside))
    labels = TrainingLabels(matchings)
    labels.require_enough(source, runs, MIN_TAPS if reviewed is None else MIN_REVIEWED)
    at_offset = {(node, one.time_s): one for node in heard for one in heard[node].passes}
    of_vote = {vote.id: at_offset[vote.node, vote.offset_s or 0.0] for vote in votes}
    passes: dict[str, list[TrainingPass]] = {node: [] for node in heard}
    for node, vote, time_s, label in labels.passes():
        passes[node].append(TrainingPass(time_s, band_energies(of_vote[vote].excerpt), label))
    jobs = [(passes[node], candidates[node], runs.get(node, [])) for node in heard]
    work = partial(
        attempt, partial(_teach_node, labels=labels, source=source, is_review=reviewed is not None)
    )
    results = dict(zip(heard, on_all_cores(work, jobs, feedback.progress), strict=True))
    models = [each.trained for each in results.values() if isinstance(each, TaughtModel)]
    if 2 * sum(_is_unrelated(trained) for trained in models if trained) > len(models):
        cause = "has labels that do not match the sound"
        raise UserError(source, cause, "Check that each is on its own vehicle's row")
    return results


def _teach_node(
    job: tuple[list[TrainingPass], Sequence[ScoredCandidate], Runs],
    labels: TrainingLabels,
    source: Path,
    is_review: bool,
) -> TaughtModel:
    passes, candidates, runs = job
    trained = train_on_passes(passes, labels.fallbacks) if labels.has_two_classes else None
    counting = teach_counting(candidates, runs, None, is_review)
    if not (trained or counting):
        cause = "has one class, and too few of the vehicles that were heard to teach counting"
        remedy = f"Tally at least {MIN_TAPS}, and {MIN_TAPPED_SHARE:.0%} of those that pass"
        raise UserError(source, cause, remedy)
    content = with_counting(
        trained.content if trained else None, counting.rule if counting else None
    )
    return TaughtModel(content, trained, counting)


def _is_unrelated(trained: Trained) -> bool:
    rows = trained.svm.validation.confusion.items()
    pairs = [(truth, guess) for truth, row in rows for guess in row for _ in range(row[guess])]
    truths, guesses = zip(*pairs, strict=True)
    # These guesses were calibrated on the same passes, so they look too good: no shuffle may tie.
    return permutation_test(truths, guesses, significance=0) == "unrelated"
