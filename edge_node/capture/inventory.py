"""The inputs of this machine, each with the words that select it in a site file."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from serial.tools.list_ports import comports

from edge_node.capture.portaudio import audio_inputs, full_name, selects

_BY_ID = Path("/dev/serial/by-id")
_CARD_NUMBER = re.compile(r" \(hw:\d+,\d+\)$")


@dataclass(frozen=True)
class Input:
    kind: str
    name: str
    channels: int | None
    rate_hz: int | None
    setting: str


def list_inputs() -> list[Input]:
    return [*_audio_devices(), *_serial_ports()]


def _audio_devices() -> Iterator[Input]:
    for device in audio_inputs():
        # ALSA's card number can change at a reboot, so leave it out if the rest is enough.
        names = _CARD_NUMBER.sub("", device["name"]), device["name"]
        name = next((name for name in names if selects(name, device)), full_name(device))
        channels, rate_hz = device["max_input_channels"], round(device["default_samplerate"])
        yield Input("audio", device["name"], channels, rate_hz, _setting("device", name))


def _serial_ports() -> Iterator[Input]:
    stable_paths = {str(link.resolve()): str(link) for link in _BY_ID.glob("*")}
    for port in sorted(comports()):
        setting = _setting("serial", stable_paths.get(port.device, port.device))
        yield Input("serial", port.product or port.name, None, None, setting)


def _setting(key: str, value: str) -> str:
    return f"{{ {key} = {json.dumps(value, ensure_ascii=False)} }}"
