"""One channel, for as long as its samples run unbroken."""

from collections.abc import Callable

import numpy as np

from edge_node.detection.candidates import CandidateFinder
from edge_node.detection.events import Block, Samples, ScoredFrames
from edge_node.detection.pair.passes import PairFinder
from edge_node.detection.peaks import Peak, PeakFinder
from edge_node.detection.resampling import Resampler
from edge_node.detection.spectra import RATE_HZ, WINDOW

EXCERPT_S = 3.0
# Clock adjustment moves a block's start by microseconds; anything near this is lost samples.
GAP_S = 0.25


class ChannelStream:
    def __init__(
        self,
        first: Block,
        finder: PeakFinder | PairFinder,
        hear: Callable[[Samples, float], None] | None = None,
    ) -> None:
        """`hear` is given all the 4960 Hz samples, with the time of the first."""
        self._hear = hear
        self.channel = first.channel
        self._rate_hz = first.rate_hz
        self.finder = finder
        self._resampler = Resampler(first)
        self._origin_s = first.start_s
        self._taken = 0  # samples at the source's rate
        self._samples: Samples = np.empty(0, np.float32)
        self._dropped = 0  # from the front of those
        self.finished = False

    @property
    def end_s(self) -> float:
        return self.time_of(self._dropped + len(self._samples))

    def time_of(self, sample: float) -> float:
        return self._origin_s + sample / RATE_HZ

    def is_continued_by(self, block: Block) -> bool:
        due_s = self._origin_s + self._taken / self._rate_hz
        return block.rate_hz == self._rate_hz and abs(block.start_s - due_s) <= GAP_S

    def push(self, block: Block) -> list[Peak]:
        self._origin_s = block.start_s - self._taken / self._rate_hz
        self._taken += len(block.samples)
        return self._detect(self._resampler.push(block), block.scored)

    def finish(self) -> list[Peak]:
        self.finished = True
        peaks = self._detect(self._resampler.finish())
        if isinstance(self.finder, PairFinder):
            return peaks + self._keep(*self.finder.finish())
        return peaks + self.finder.finish()

    def _detect(self, tracks: list[Samples], scored: ScoredFrames | None = None) -> list[Peak]:
        if isinstance(self.finder, PairFinder):  # it chooses the microphone that works
            return self._keep(*self.finder.push(*tracks))
        if isinstance(self.finder, CandidateFinder):
            return self._keep(tracks[0], self.finder.push(tracks[0], scored))
        return self._keep(tracks[0], self.finder.push(tracks[0]))

    def _keep(self, samples: Samples, peaks: list[Peak]) -> list[Peak]:
        if self._hear:
            self._hear(samples, self.end_s)
        self._samples = np.concatenate((self._samples, samples))
        return peaks

    def _index(self, time_s: float) -> int:
        return round((time_s - self._origin_s) * RATE_HZ) - self._dropped

    def cut(self, time_s: float) -> Samples | None:
        """The excerpt around a moment, if the stream holds that moment."""
        return cut_around(self._samples, self._index(time_s))

    def drop_before(self, before_s: float) -> None:
        count = min(self._index(before_s), len(self._samples))
        if count > 0:
            self._samples = self._samples[count:]
            self._dropped += count


def cut_around(samples: Samples, centre: int) -> Samples | None:
    """As much of an excerpt as there is on both sides, so that its middle is the centre."""
    half = min(round(EXCERPT_S / 2 * RATE_HZ), centre, len(samples) - centre)
    return samples[centre - half : centre + half].copy() if 2 * half >= WINDOW else None
