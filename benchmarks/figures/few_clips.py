"""Learning from a few hundred clips

The default recipe with no options, beside `--recipe paper` and librosa MFCCs in scikit-learn's SVC.

Tampere: buses against cars, with each of five sets of recordists held out in turn. Twelve of the
thirteen recordists recorded one class only, each with their own recorder and gain. So this is a
test on other microphones, and harder than a taught site.

By vehicle: the 47 xTech passes that have both channels, light against all others, with each vehicle
held out in turn. Every truck is from one site, so these figures show little more than that it runs.

Simulated: single passes at one site with their true level, one in eight heavy. Each figure is the
mean of three training sets, each tested on 1,600 other passes.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np

from benchmarks.baselines.classifiers import guesses, mfcc, svc_guesses
from edge_node.classification.training.evaluation import Evaluation, evaluate
from edge_node.classification.training.folds import encode, hold_out
from edge_node.classification.training.paper import Clip, Method
from edge_node.detection.spectra import RATE_HZ
from passby.offline.clip_training import read_labelled
from passby.offline.clips import list_clips
from passby.simulator.clips import simulated_clip
from roadside.labels import HEAVY, LIGHT, ROLL_UP
from roadside.site.sensors import Channel
from testkit.harness import DATA, Figure
from testkit.real_clips import listed

Split: TypeAlias = tuple[Sequence[Clip], Sequence[Clip]]
BOTH: tuple[Channel, ...] = ("microphone", "geophone")
HEAVY_KINDS = ("bus", "truck", "container_truck")


def measure() -> Iterator[Figure]:
    passes = [_simulated(seed) for seed in range(2500)]
    for count, channels in ((300, BOTH[:1]), (300, BOTH), (30, BOTH[:1])):
        clips = _only(channels, passes)
        splits: list[Split] = [(clips[at : at + count], clips[900:]) for at in (0, 300, 600)]
        what = f"Heavy-vehicle F1, taught from {count} clips: {' and '.join(channels)}"
        target = "0.88" if count == 300 else ""
        yield replace(_figure(what, splits, _f1_of(HEAVY)), data="simulated", target=target)

    splits = _by_group(_read("tampere"), 5)
    yield replace(_figure("Bus F1, Tampere by recordist", splits, _f1_of("bus")), target="0.88")

    vehicles = {row["group"]: row["vehicle"] for row in listed("geophone")}
    both = [
        replace(clip, label=LIGHT if clip.label == LIGHT else "other", group=vehicles[clip.group])
        for clip in _read("geophone")
        if len(clip.excerpt) == 2 and vehicles[clip.group]
    ]
    for channels in (BOTH[:1], BOTH[1:], BOTH):
        splits = _by_group(_only(channels, both), len({clip.group for clip in both}))
        what = f"Accuracy by vehicle: {' and '.join(channels)}"
        yield _figure(what, splits, lambda result: result.accuracy)


def _simulated(seed: int) -> Clip:
    kind = "car" if seed % 8 else HEAVY_KINDS[seed % 3]
    return Clip(simulated_clip(kind, seed), ROLL_UP[kind], str(seed))


def _only(channels: Sequence[Channel], clips: Sequence[Clip]) -> list[Clip]:
    return [
        replace(clip, excerpt={name: clip.excerpt[name] for name in channels}) for clip in clips
    ]


def _read(folder: str) -> list[Clip]:
    return read_labelled(list_clips([DATA / folder / "clips.csv"]))


def _by_group(clips: Sequence[Clip], count: int) -> list[Split]:
    _, codes = encode([clip.label for clip in clips])
    folds, _ = hold_out(codes, [clip.group for clip in clips], count)
    return [
        ([clips[i] for i in np.flatnonzero(~held)], [clips[i] for i in np.flatnonzero(held)])
        for held in folds
    ]


def _f1_of(label: str) -> Callable[[Evaluation], float]:
    return lambda result: result.classes[label].f1


def _figure(what: str, splits: Sequence[Split], figure: Callable[[Evaluation], float]) -> Figure:
    truths = [clip.label for _, test in splits for clip in test]
    ours, paper, usual = (
        figure(evaluate(truths, [label for labels in by_split for label in labels]))
        for by_split in (
            [guesses(*split, None) for split in splits],
            [guesses(*split, Method()) for split in splits],
            [_mfcc_guesses(*split) for split in splits],
        )
    )
    return Figure(what, "real", f"{ours:.3f}", baseline=f"paper {paper:.3f}, MFCC {usual:.3f}")


def _mfcc_guesses(training: Sequence[Clip], test: Sequence[Clip]) -> list[str]:
    training_rows, test_rows = (
        [np.hstack([mfcc(samples, RATE_HZ) for samples in clip.excerpt.values()]) for clip in clips]
        for clips in (training, test)
    )
    return svc_guesses(training_rows, [clip.label for clip in training], test_rows)
