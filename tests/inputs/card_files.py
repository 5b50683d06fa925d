"""Small files as recorders, phones and cameras write them."""

import struct
from functools import cache

import av
import numpy as np
import soundfile
import soxr

from tests.inputs import street_arrays

RATE_HZ = 8000


@cache
def road():
    """A minute of 16-bit sound, and the times of its passes."""
    samples, times_s = street_arrays.street()
    sound = soxr.resample(samples["microphone"], street_arrays.RATE_HZ, RATE_HZ)
    return (sound * 20_000 / np.abs(sound).max()).astype(np.int16), times_s


def hiss(seconds, counts=1.0):
    return np.random.default_rng(0).normal(0, counts, seconds * RATE_HZ).round().astype(np.int16)


def write_wav(path, samples=None, **chunks):
    """Two seconds of noise by default. Further chunks follow the samples."""
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, hiss(2, 300) if samples is None else samples, RATE_HZ, format="WAV")
    content = path.read_bytes()
    for name, body in chunks.items():
        content += struct.pack("<4sI", name.encode(), len(body)) + body + bytes(len(body) % 2)
    path.write_bytes(b"RIFF" + struct.pack("<I", len(content) - 8) + content[8:])
    return path


def audiomoth(time_and_zone, more=""):
    text = f"Recorded at {time_and_zone} by AudioMoth 0123456789ABCDEF.{more}".encode().ljust(200)
    return {"LIST": b"INFOICMT" + struct.pack("<I", len(text)) + text}


def bext(date_and_time):
    return {"bext": (bytes(320) + date_and_time.encode()).ljust(602, b"\0")}


def encode(path, samples, codec, video=False, tags=(), options=()):
    with av.open(str(path), "w", options=dict(options)) as container:
        container.metadata.update(tags)
        track = container.add_stream(codec, RATE_HZ, layout="mono")
        if video:
            picture = container.add_stream("mpeg4", 1, width=16, height=16)
            container.mux(picture.encode(av.VideoFrame(16, 16, "yuv420p")) + picture.encode())
        frame = av.AudioFrame.from_ndarray(samples[None], "s16", "mono")
        frame.sample_rate, frame.pts = RATE_HZ, 0
        container.mux(track.encode(frame) + track.encode())
    return path
