"""A microphone's frames, and what the pass network makes of each. See models/detector.md."""

import numpy as np

from edge_node.detection.events import Samples, ScoredFrames
from edge_node.detection.frames import (
    FEATURES,
    RECENT_FRAMES,
    SHORT_WINDOW,
    STEP,
    frame_features,
    network_input,
)
from edge_node.detection.networks import AHEAD, BEHIND, EMBEDDING, PassNetwork
from edge_node.detection.spectra import power_spectra
from roadside.arrays import Floats32

_PADDING = BEHIND + RECENT_FRAMES - 1
_CONTEXT = _PADDING + AHEAD
# Scorers that have both heard so much of the same sound give the same scores from then on.
_CONTEXT_SAMPLES = _CONTEXT * STEP + SHORT_WINDOW


class FrameScorer:
    """Takes unbroken samples at 4960 Hz. A frame's scores come `AHEAD` frames after it."""

    def __init__(self, network: PassNetwork) -> None:
        self._network = network
        self._samples: Samples = np.empty(0, np.float32)  # not yet in a frame
        self._frames = np.empty((0, FEATURES), np.float32)  # the latest
        self.count = 0  # of all frames so far

    def push(
        self, samples: Samples, made: ScoredFrames | None = None, least_frames: int = 0
    ) -> ScoredFrames:
        """`made` is another scorer's result, which is used if its frames start where ours do."""
        carried = len(self._samples)
        if made and made.carried == carried and (used := len(made.frames) * STEP - carried) >= 0:
            self._samples = samples[used:].copy()
            self._frames = np.concatenate((self._frames, made.frames))[-_CONTEXT:]
            self.count += len(made.frames)
            return made
        self._samples = np.concatenate((self._samples, samples))
        if len(self._samples) < least_frames * STEP + SHORT_WINDOW:
            return self.push_frames(self._frames[:0])
        frames = frame_features(power_spectra(self._samples, SHORT_WINDOW))
        self._samples = self._samples[len(frames) * STEP :].copy()
        return self.push_frames(frames)._replace(carried=carried)

    def push_frames(self, frames: Floats32) -> ScoredFrames:
        before = self._frames if len(self._frames) else frames[:1].repeat(_PADDING, axis=0)
        heard = np.concatenate((before, frames))
        self._frames = heard[-_CONTEXT:]
        self.count += len(frames)
        if len(heard) <= _CONTEXT:
            return ScoredFrames(frames, np.empty((0, 2 + EMBEDDING), np.float32))
        return ScoredFrames(frames, self._network.scores(network_input(heard), self.count))


class AdvanceScorer:
    """Scores a part of a stream before the listener reaches it, so that cores can share the work.

    If `heard_before` is wrong, the frames start elsewhere, and the listener makes its own.
    """

    def __init__(self, network: PassNetwork, heard_before: int) -> None:
        self._scorer = FrameScorer(network)
        self._position, self._heard = heard_before, 0

    def push(self, samples: Samples) -> ScoredFrames | None:
        """None until it has heard all the sound that a score depends on."""
        if not self._heard:
            skipped = max(0, len(samples) - _CONTEXT_SAMPLES - STEP)
            skipped += -(self._position + skipped) % STEP
            self._scorer.count = (self._position + skipped) // STEP  # so that it rounds alike
            self._position += len(samples)
            samples = samples[skipped:]
        is_ready = self._heard >= _CONTEXT_SAMPLES
        self._heard += len(samples)
        scored = self._scorer.push(samples)
        return scored if is_ready else None
