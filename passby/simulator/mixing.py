"""Sounds, and how any number of them become one channel's blocks in constant memory."""

import heapq
import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from operator import attrgetter

import numpy as np

from edge_node.detection.events import Samples
from roadside.arrays import Floats
from roadside.site.sensors import Channel

# Just over what a node keeps of each channel: synthesis at 20 kHz would only cost more.
RATES_HZ: dict[Channel, int] = {"microphone": 6000, "geophone": 1000}
LEVEL_BAND_HZ = (200, 2300)  # where a microphone's levels are stated
CAR_PEAK_DB = -40.0  # in the near lane, of full scale: leaves room for a fast truck's rumble


@dataclass(frozen=True)
class Sound:
    """Rendered only when it starts to play."""

    start_s: float
    render: Callable[[], Samples]


def amplitude(decibels: float) -> float:
    return float(10 ** (decibels / 20))


@cache
def frequencies_hz(length: int, rate_hz: int) -> Floats:
    return np.fft.rfftfreq(length, 1 / rate_hz).clip(min=0.01)


def noise(density: Floats, rate_hz: int, random: np.random.Generator, finer: int = 1) -> Samples:
    """A seamless loop with this power per hertz, sampled `finer` times as often as `rate_hz`."""
    length = 2 * (len(density) - 1)
    # Uniform draws are four times cheaper than normal ones, and the transform makes them normal.
    spectrum = (random.random(2 * len(density), np.float32) - 0.5).view(np.complex64)
    spectrum *= np.sqrt(density * (3 * rate_hz / length), dtype=np.float32)
    return np.asarray(np.fft.irfft(spectrum, length * finer, norm="forward"), np.float32)


def steady_noise(density: Floats, rate_hz: int, random: np.random.Generator) -> Iterator[Sound]:
    """Endless noise that never repeats: pieces that fade into each other at even power."""
    length = 2 * (len(density) - 1)
    fade = np.sin(np.pi * (np.arange(length) + 0.5) / length).astype(np.float32)
    for start in itertools.count(-length // 2, length // 2):
        yield Sound(start / rate_hz, lambda: noise(density, rate_hz, random) * fade)


def mix(
    sounds: Iterable[Sound], ambient: Iterator[Sound], rate_hz: int, length: int, block: int
) -> Iterator[Samples]:
    """Add sounds to ambient noise, `block` samples at a time. All have the same columns."""
    by_start = attrgetter("start_s")
    waiting = heapq.merge(ambient, sorted(sounds, key=by_start), key=by_start)
    due = next(waiting, None)
    playing: list[tuple[int, Samples]] = []
    for begin in range(0, length, block):
        end = min(begin + block, length)
        while due and (start := round(due.start_s * rate_hz)) < end:
            playing.append((start, due.render()))
            due = next(waiting, None)
        mixed = np.zeros((end - begin, *playing[0][1].shape[1:]), np.float32)
        for start, samples in playing:
            part = samples[max(begin - start, 0) : end - start]
            mixed[max(start - begin, 0) :][: len(part)] += part
        playing = [(start, samples) for start, samples in playing if start + len(samples) > end]
        yield mixed
