"""The process that talks to PortAudio: `python -m edge_node.capture.portaudio REQUEST`.

PortAudio looks for devices only when it starts, and can hang on one that is unplugged. Killing a
separate process solves both, and does not disturb another sensor. It imports no NumPy.

It prints one line of JSON, a layout or a fault, and then records: RECORD_HEAD, float32 samples.
"""

import json
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress
from types import ModuleType
from typing import Any

from roadside.errors import UserError
from roadside.system.clock import boot_s

RECORD_HEAD = struct.Struct("<d?")  # when the last sample arrived; whether some were lost before
USUAL_RATES_HZ = (48_000, 44_100, 32_000, 22_050, 16_000, 96_000, 8_000)
# Asked of the driver. More copes better with a busy board, but lengthens a vote's delay.
BUFFER_S = 0.25


def _portaudio() -> ModuleType:
    try:
        import sounddevice
    except OSError as error:
        raise UserError("PortAudio", "is not installed", "Install libportaudio2") from error
    return sounddevice


def audio_inputs() -> list[dict[str, Any]]:
    return [device for device in _portaudio().query_devices() if device["max_input_channels"]]


def selects(name: str, device: dict[str, Any]) -> bool:
    """Whether the name finds this input alone. sounddevice looks for its words, in order."""
    with suppress(UserError):
        return _find(name)["index"] == device["index"]
    return False


def full_name(device: dict[str, Any]) -> str:
    return f"{device['name']}, {_portaudio().query_hostapis(device['hostapi'])['name']}"


def _find(name: str | None) -> dict[str, Any]:
    sounddevice = _portaudio()
    try:
        return sounddevice.query_devices(name, "input")
    except (ValueError, sounddevice.PortAudioError) as error:
        if str(error).startswith("Multiple"):
            cause, remedy = "matches several inputs", "Give more of its name"
        else:
            cause, remedy = "is not there, or is in use", "Plug it in, or stop what uses it"
        subject = name or "the default audio input"
        raise UserError(subject, cause, f"{remedy}; `passby devices` lists the inputs") from error


def open_input(name: str | None, highest_channel: int, rate_hz: int | None) -> Any:
    sounddevice = _portaudio()
    device = _find(name)
    most = device["max_input_channels"]
    if highest_channel > most:
        cause = f"has {most} channel(s), so no channel {highest_channel}"
        raise UserError(device["name"], cause, "Choose a channel that it has, counting from 1")
    # Asked for one channel of a stereo input, a sound server would mix the two.
    channels = min(most, max(2, highest_channel))
    for rate in [rate_hz] if rate_hz else [device["default_samplerate"], *USUAL_RATES_HZ]:
        try:
            return sounddevice.RawInputStream(
                rate, device=device["index"], channels=channels, dtype="float32", latency=BUFFER_S
            )
        except sounddevice.PortAudioError as error:
            refusal = error.args[0]
    remedy = "Leave rate_hz out" if rate_hz else "Stop what uses it, or set a rate_hz that it has"
    raise UserError(device["name"], f"cannot be opened ({refusal})", remedy)


def _serve(name: str | None, highest_channel: int, rate_hz: int | None, block_s: float) -> None:
    try:
        stream = open_input(name, highest_channel, rate_hz)
    except UserError as error:
        print(json.dumps({"fault": error.args}))
        return
    length = round(block_s * stream.samplerate)
    layout = {"rate_hz": stream.samplerate, "channels": stream.channels, "length": length}
    print(json.dumps(layout), flush=True)
    stream.start()
    for record in records(stream, length):
        sys.stdout.buffer.write(record)
        sys.stdout.buffer.flush()


def records(stream: Any, length: int) -> Iterator[bytes]:
    """With ALSA, a read tells only of overflows before it began: ReadStream, pa_linux_alsa.c.

    So a block's last sample has a read of its own, which tells of an overflow within the block.
    Such a block is left out, since nothing says which of its samples came before the loss.
    """
    lost = False
    while True:
        most, lost_before = stream.read(length - 1)
        last, lost_within = stream.read(1)
        arrived_s = boot_s() - stream.read_available / stream.samplerate
        if not lost_within:
            yield RECORD_HEAD.pack(arrived_s, lost or lost_before) + most[:] + last[:]
        lost = lost_within


if __name__ == "__main__":
    _serve(*json.loads(sys.argv[1]))
