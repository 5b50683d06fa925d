"""All of a node's sources at once: each is read in a thread, and opened again when it fails."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from queue import Empty, Full, Queue
from threading import Event, Thread
from typing import Any, Self

from edge_node.capture.audio import AudioInput
from edge_node.capture.playback import PlaybackStart, play_files
from edge_node.capture.serial_port import SerialPort
from edge_node.capture.source import BLOCK_S, Lost, Source
from edge_node.detection.events import Block
from roadside.errors import UserError
from roadside.site.sensors import Channel, Sensor
from roadside.system.backoff import Backoff
from roadside.system.clock import boot_s

# Once it is full a source waits, its device overflows, and that becomes a gap like any other.
QUEUE_BLOCKS = 64
RETRY_S = (0.5, 5.0)  # the first wait before opening again, and the longest
# Sources notice their own stalls well within this, unless they hang in a driver.
HUNG_S = 20.0

log = logging.getLogger(__name__)


def sources_for(
    sensors: Mapping[Channel, Sensor], start: PlaybackStart | None = None
) -> list[Source]:
    """One source for each device or port, however many sensors it carries, and one for files."""
    files = {channel: sensor for channel, sensor in sensors.items() if sensor.file}
    sources: list[Source] = [play_files(files, start or PlaybackStart(boot_s()))] if files else []
    devices: dict[object, dict[Channel, Sensor]] = {}
    for channel, sensor in sensors.items():
        if not sensor.file:
            devices.setdefault(sensor.device or sensor.serial, {})[channel] = sensor
    return sources + [_device_source(carried) for carried in devices.values()]


def _device_source(sensors: Mapping[Channel, Sensor]) -> Source:
    first = next(iter(sensors.values()))
    settings: dict[str, Any] = {}
    for sensor in sensors.values():
        stated = sensor.model_dump(include={"rate_hz", "baud", "full_scale"}, exclude_none=True)
        for key, value in stated.items():
            if settings.setdefault(key, value) != value:
                cause = f"is given two values of {key}"
                raise UserError(first.device or first.serial, cause, "State it for one sensor only")
    numbers = {channel: sensor.channel for channel, sensor in sensors.items()}
    pair = sensors["microphone"].pair if "microphone" in sensors else None
    if first.serial:
        return SerialPort(first.serial, numbers, pair=pair, **settings)
    return AudioInput(first.device, numbers, pair=pair, **settings)


class Capture:
    def __init__(self, sources: Sequence[Source]) -> None:
        self.sources = {channel: source for source in sources for channel in source.channels}
        self._queue: Queue[Block | Lost] = Queue(QUEUE_BLOCKS)
        self._closing = Event()
        self._threads = [Thread(target=self._read, args=[one], daemon=True) for one in sources]

    def __enter__(self) -> Self:
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._closing.set()
        for thread in self._threads:
            thread.join(timeout=1.0)

    def events(self, stop: Event) -> Iterator[Block | Lost | None]:
        """The sources' events until `stop`, and None whenever none comes for a moment."""
        due_s = dict.fromkeys(self.sources, boot_s() + HUNG_S)
        while not stop.is_set():
            event = None
            with suppress(Empty):
                event = self._queue.get(timeout=2 * BLOCK_S)
            now_s = boot_s()
            if isinstance(event, Block):
                due_s[event.channel] = now_s + HUNG_S
            elif event:
                due_s.pop(event.channel, None)
            yield event
            for channel in [channel for channel, by_s in due_s.items() if by_s < now_s]:
                del due_s[channel]
                yield Lost(channel, UserError("its driver", "does not answer", "Plug it in again"))

    def _read(self, source: Source) -> None:
        retry = Backoff(*RETRY_S)
        fault: UserError | None = None
        while not self._closing.is_set():
            try:
                for block in source.blocks(self._closing):
                    if not self._put(block if len(block.samples) else Lost(block.channel, None)):
                        return
                    retry.reset()
                    fault = None
            except UserError as error:
                fault = error
            except Exception as error:
                if not fault:
                    log.exception("A source failed")
                fault = UserError("capture", f"failed with {error!r}", "Report this as a bug")
            for channel in source.channels:
                self._put(Lost(channel, fault))
            if not (fault and source.reopens):
                return
            self._closing.wait(retry.wait_s)
            retry.lengthen()

    def _put(self, event: Block | Lost) -> bool:
        while not self._closing.is_set():
            with suppress(Full):
                self._queue.put(event, timeout=BLOCK_S)
                return True
        return False
