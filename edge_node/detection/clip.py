"""A clip of one vehicle, cut as the listener would cut it from a stream."""

import numpy as np

from edge_node.detection import ground_peaks
from edge_node.detection.channel_stream import EXCERPT_S, cut_around
from edge_node.detection.events import Excerpt, Samples
from edge_node.detection.spectra import RATE_HZ, WINDOW, band_power, hop
from roadside.site.sensors import Channel

# The band of each channel's level, and the weights of neighbouring frames.
_LEVELS = {
    "microphone": ((200, 2300), (0.3, 0.4, 0.3)),
    "geophone": (ground_peaks.BAND_HZ, ground_peaks.SMOOTHING),
}


def excerpt_of(clip: Excerpt) -> Excerpt:
    """The loudest part that fits. A clip no longer than an excerpt is taken as it is."""
    half = round(EXCERPT_S / 2 * RATE_HZ)
    leading: Channel = "microphone" if "microphone" in clip else "geophone"
    if len(clip[leading]) <= 2 * half:
        return clip
    loudest = _loudest(clip[leading], leading)
    excerpt: Excerpt = {}
    for channel, samples in clip.items():
        cut = cut_around(samples, min(max(loudest, half), len(samples) - half))
        excerpt[channel] = samples if cut is None or len(cut) < 2 * half else cut
    return excerpt


def _loudest(samples: Samples, channel: Channel) -> int:
    band_hz, smoothing = _LEVELS[channel]
    level = np.convolve(band_power(samples, band_hz), smoothing, "same")
    return int(level.argmax()) * hop() + WINDOW // 2
