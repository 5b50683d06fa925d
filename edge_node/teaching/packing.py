"""A pass's band energies in about 3 kB: a byte for each, in half decibels under the loudest."""

import struct
from typing import get_args

import numpy as np

from edge_node.classification.features.bands import BANDS_VERSION, EDGES, BandEnergies
from roadside.site.sensors import Channel

_CHANNELS: tuple[Channel, ...] = get_args(Channel)
_HEADER = struct.Struct("<BBBf")  # the bands' version, the channel, its frames, the loudest in dB
_STEP_DB = 0.5  # random noise moves a band by several dB
_MIN_FRAMES = 3
_LOUDEST_DB = 200


def pack(energies: BandEnergies) -> bytes:
    packed = b""
    for channel, bands in energies.items():
        levels_db = 10 * np.log10(bands + 1e-30)
        top_db = levels_db.max()
        steps = np.minimum(np.rint((top_db - levels_db) / _STEP_DB), 255).astype(np.uint8)
        packed += _HEADER.pack(BANDS_VERSION, _CHANNELS.index(channel), len(bands), top_db)
        packed += steps.tobytes()
    return packed


def unpack(packed: bytes) -> BandEnergies:
    """Empty if they are of another version, or damaged."""
    energies: BandEnergies = {}
    while len(packed) > _HEADER.size:
        version, number, frames, top_db = _HEADER.unpack_from(packed)
        if version != BANDS_VERSION or number >= len(_CHANNELS) or not top_db < _LOUDEST_DB:
            return {}
        channel = _CHANNELS[number]
        end = _HEADER.size + frames * (len(EDGES[channel]) - 1)
        if frames < _MIN_FRAMES or len(packed) < end:
            return {}
        steps = np.frombuffer(packed[_HEADER.size : end], np.uint8).reshape(frames, -1)
        energies[channel] = (10 ** ((top_db - _STEP_DB * steps) / 10)).astype(np.float32)
        packed = packed[end:]
    return energies
