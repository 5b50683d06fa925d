"""Blocks of every channel in, one pass for each vehicle out.

Each channel finds peaks by itself. The microphone's are the sharper, so one that the gate
accepts is a pass. A geophone's peak is a pass only if the microphone has none near it: the
microphone is dead, or masked by wind or a dog. Such a pass carries no sound.

A peak waits until every working channel has caught up with it, so the passes do not depend on
the size of the blocks, nor on which channel comes first. A channel that brings nothing, even
from the start, must therefore be declared lost.
"""

import math
from collections import deque
from collections.abc import Iterable, Iterator
from operator import attrgetter

from edge_node.detection.candidates import CandidateFinder
from edge_node.detection.channel_stream import EXCERPT_S, ChannelStream
from edge_node.detection.events import Block, Excerpt, Pass
from edge_node.detection.gate import Gate
from edge_node.detection.ground_peaks import GroundPeakFinder, ground_level_db, is_ground_vibration
from edge_node.detection.pair.faults import PairFault
from edge_node.detection.pair.passes import PairFinder
from edge_node.detection.peaks import FLOOR_WINDOW_S, Peak, PeakFinder
from edge_node.detection.queues import QueueFinder
from roadside.site.sensors import Channel
from roadside.system.memory import keep_freed_memory

# Sound and ground vibration of one vehicle peak this close: half a long truck at 20 km/h.
SAME_VEHICLE_S = 2.0


class Listener:
    def __init__(
        self, channels: Iterable[Channel], gate: Gate, queues: QueueFinder | None = None
    ) -> None:
        self._gate, self._queues = gate, queues
        # None stands for a channel whose first block is still to come.
        self._working: dict[Channel, ChannelStream | None] = dict.fromkeys(channels)
        self._streams: list[ChannelStream] = []
        self._waiting: dict[Channel, deque[tuple[float, Peak]]] = {
            "microphone": deque(),
            "geophone": deque(),
        }
        self._sounds_s: list[float] = []  # the microphone's recent passes

    def push(self, block: Block) -> list[Pass]:
        if not len(block.samples):
            return []
        stream = self._working.get(block.channel)
        if stream and not stream.is_continued_by(block):
            self._queue(stream, stream.finish())
        if not stream or stream.finished:
            hear = self._queues.hear if self._queues and block.channel == "microphone" else None
            stream = ChannelStream(block, self._finder_for(block), hear)
            self._working[block.channel] = stream
            self._streams.append(stream)
        self._queue(stream, stream.push(block))
        return self._release()

    def _finder_for(self, block: Block) -> PeakFinder | PairFinder:
        if block.pair:
            return PairFinder(block.pair, self._gate)
        is_sound = block.channel == "microphone"
        return CandidateFinder(self._gate.network) if is_sound else GroundPeakFinder()

    def lose(self, channel: Channel) -> list[Pass]:
        """Go on without a channel, until its next block."""
        if stream := self._working.pop(channel, None):
            self._queue(stream, stream.finish())
        return self._release()

    def finish(self) -> list[Pass]:
        return [pass_ for channel in list(self._working) for pass_ in self.lose(channel)]

    def floor_db(self, channel: Channel) -> float | None:
        stream = self._working.get(channel)
        return stream.finder.floor_db if stream else None

    def pair_fault(self, channel: Channel) -> PairFault | None:
        stream = self._working.get(channel)
        return stream.finder.fault if stream and isinstance(stream.finder, PairFinder) else None

    def settled_s(self, channels: Iterable[Channel] = ("microphone", "geophone")) -> float:
        """No pass that is yet to come from these channels lies before this time."""
        times_s = [math.inf]
        for channel in channels:
            times_s += [time_s for time_s, _ in self._waiting[channel]]  # a pair's are not in order
            if channel in self._working:
                stream = self._working[channel]
                times_s.append(
                    stream.time_of(stream.finder.settled_sample) if stream else -math.inf
                )
        return min(times_s)

    def _queue(self, stream: ChannelStream, peaks: list[Peak]) -> None:
        for peak in peaks:
            self._waiting[stream.channel].append((round(stream.time_of(peak.sample), 3), peak))

    def _release(self) -> list[Pass]:
        reached_s = (stream.end_s if stream else -math.inf for stream in self._working.values())
        ready_s = min(reached_s, default=math.inf) - EXCERPT_S / 2
        passes, decisions = [], []
        sounds, vibrations = self._waiting["microphone"], self._waiting["geophone"]
        while sounds and sounds[0][0] < ready_s:
            time_s, peak = sounds.popleft()
            is_pass, certainty = True, None
            if not peak.movement:
                decisions.append(self._gate.decide(time_s, peak))
                is_pass, certainty = decisions[-1].is_pass, decisions[-1].certainty
            if is_pass and "microphone" in (excerpt := self._cut(time_s)):
                since_s = time_s - self._sounds_s[-1] if self._sounds_s else math.inf
                passes.append(_pass(time_s, peak, excerpt, since_s, certainty))
                self._sounds_s.append(time_s)
        while vibrations and vibrations[0][0] < ready_s:
            time_s, peak = vibrations[0]
            reach_s = max(SAME_VEHICLE_S, peak.width_s)
            if self.settled_s(["microphone"]) < time_s + reach_s:
                break
            vibrations.popleft()
            if all(abs(time_s - sound_s) > reach_s for sound_s in self._sounds_s):
                vibration = self._cut(time_s).get("geophone")
                if vibration is not None and is_ground_vibration(vibration):
                    passes.append(_pass(time_s, peak, {"geophone": vibration}))
        self._drop_old(self.settled_s())
        if self._queues:
            self._queues.has_geophone = "geophone" in self._working
            self._queues.advance(passes, decisions, self.settled_s(["microphone"]))
        return passes

    def _cut(self, time_s: float) -> Excerpt:
        cuts = ((stream.channel, stream.cut(time_s)) for stream in self._streams)
        return {channel: samples for channel, samples in cuts if samples is not None}

    def _drop_old(self, settled_s: float) -> None:
        before_s = settled_s - EXCERPT_S
        self._streams = [one for one in self._streams if not one.finished or one.end_s > before_s]
        self._sounds_s = [time_s for time_s in self._sounds_s if time_s > before_s - FLOOR_WINDOW_S]
        if math.isfinite(before_s):
            for stream in self._streams:
                stream.drop_before(before_s)


def passes_in(
    blocks: Iterable[Block],
    channels: Iterable[Channel],
    gate: Gate,
    queues: QueueFinder | None = None,
) -> Iterator[Pass]:
    """The passes of a whole stream, in order of time. An empty block ends its channel."""
    keep_freed_memory()
    listener = Listener(channels, gate, queues)
    by_time = attrgetter("time_s")
    passes: list[Pass] = []
    for block in blocks:
        passes += listener.push(block) if len(block.samples) else listener.lose(block.channel)
        passes.sort(key=by_time)
        while passes and passes[0].time_s <= listener.settled_s():
            yield passes.pop(0)
    yield from sorted(passes + listener.finish(), key=by_time)


def _pass(
    time_s: float,
    peak: Peak,
    excerpt: Excerpt,
    since_last_s: float = math.inf,
    certainty: float | None = None,
) -> Pass:
    level_db: float | None = round(peak.level_db, 1)
    ground_db = None
    if "microphone" not in excerpt:
        level_db, ground_db = None, level_db
    elif "geophone" in excerpt:
        ground_db = round(ground_level_db(excerpt["geophone"]), 1)
    envelope_db, envelope_start_s = peak.envelope(since_last_s)
    return Pass(
        time_s=time_s,
        excerpt=excerpt,
        level_db=level_db,
        ground_db=ground_db,
        rise_db=round(peak.level_db - peak.floor_db, 1),
        width_s=round(peak.width_s, 2),
        envelope_db=envelope_db,
        envelope_start_s=envelope_start_s,
        movement=peak.movement,
        pair_fault=peak.pair_fault,
        certainty=certainty,
        time_sd_s=peak.time_sd_s,
    )
