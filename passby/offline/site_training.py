"""One model for each node, from a site's recordings and a tally of what passed."""

from functools import partial
from pathlib import Path

from central_hub.fusion import fuse
from central_hub.teaching.matching import match
from central_hub.teaching.tally_file import read_taps
from central_hub.teaching.training_labels import TrainingLabels
from edge_node.classification.features.bands import band_energies
from edge_node.classification.model import Model
from edge_node.classification.training.trained import Trained
from edge_node.teaching.validation import TrainingPass, permutation_test, train_on_passes
from passby.offline.feedback import QUIET, Feedback, attempt
from passby.offline.node_replay import votes_on
from passby.offline.site_replay import site_passes
from roadside.errors import UserError
from roadside.site import Site
from roadside.system.cores import on_all_cores


def train_site(
    site: Site, labels_path: Path, feedback: Feedback = QUIET
) -> dict[str, Trained | UserError]:
    """Each node's model, or the reason why it heard too little for one."""
    taps = read_taps(labels_path, start_s=0.0)
    passes = site_passes(site, feedback.stage(0, 0.5))
    votes = [vote for node in passes for vote in votes_on(passes[node], node, Model.starter())]
    labels = TrainingLabels([match(taps, fuse(site, votes))])
    labels.require_two_classes(labels_path)
    at_offset = {(node, one.time_s): one for node in passes for one in passes[node]}
    heard = {vote.id: at_offset[vote.node, vote.offset_s or 0.0] for vote in votes}
    jobs: dict[str, list[TrainingPass]] = {node: [] for node in passes}
    for node, vote, time_s, label in labels.passes():
        jobs[node].append(TrainingPass(time_s, band_energies(heard[vote].excerpt), label))
    work = partial(attempt, partial(train_on_passes, fallbacks=labels.fallbacks))
    trained = on_all_cores(work, list(jobs.values()), feedback.stage(0.5, 1).progress)
    results = dict(zip(jobs, trained, strict=True))
    models = [result for result in results.values() if isinstance(result, Trained)]
    if 2 * sum(map(_is_unrelated, models)) > len(models):
        cause = "has labels that do not match the sound"
        raise UserError(labels_path, cause, "Check that each is on its own vehicle's row")
    return results


def _is_unrelated(trained: Trained) -> bool:
    rows = trained.svm.validation.confusion.items()
    pairs = [(truth, guess) for truth, row in rows for guess in row for _ in range(row[guess])]
    truths, guesses = zip(*pairs, strict=True)
    # These guesses were calibrated on the same passes, so they look too good: no shuffle may tie.
    return permutation_test(truths, guesses, significance=0) == "unrelated"
