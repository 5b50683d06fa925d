"""The node daemon: capture, listen, vote, and say how it is going."""

import logging
from collections.abc import Sequence
from contextlib import ExitStack
from importlib.metadata import version
from threading import Event

import edge_node.workers
from edge_node.capture.capture import Capture, sources_for
from edge_node.capture.clock import SystemClock, boot_s
from edge_node.capture.monitor import SensorMonitor
from edge_node.capture.playback import shared_cue
from edge_node.capture.source import Source
from edge_node.classification.model import Model
from edge_node.classification.voting import Voter
from edge_node.delivery.vote_sender import VoteSender, node_folder
from edge_node.detection.events import Block, Pass
from edge_node.running import RunningNode
from edge_node.teaching.registry import ModelRegistry
from roadside.errors import UserError
from roadside.messages.message import utc
from roadside.messages.node_status import STATUS_EVERY_S, ClockStatus, NodeStatus
from roadside.mqtt.credentials import check_credentials
from roadside.mqtt.link import Link
from roadside.site import Node, Site
from roadside.site.broker import node_login
from roadside.system.notify import Watchdog, notify
from roadside.system.service import sole_copy
from roadside.system.workers import Workers

UPKEEP_S = 1.0

log = logging.getLogger(__name__)


def run_node(
    site: Site,
    node_id: str,
    stop: Event,
    sources: Sequence[Source] | None = None,
    model: Model | None = None,
) -> None:
    """Run until `stop` is set. Given sources or a given model stand in for the site file's."""
    node = site.node(node_id)
    login = node_login(site.id, node.id)
    check_credentials(site.broker, login)
    with ExitStack() as stack:
        enter = stack.enter_context
        enter(sole_copy(node_folder(site, node.id) / "lock", f"node {node.id}"))
        # Devices open while the model loads.
        capture = enter(Capture(_own_sources(site, node, stack) if sources is None else sources))
        shelf = ModelRegistry(node_folder(site, node.id), node, model)
        link = enter(Link(site.broker, site.id, login, NodeStatus(node=node.id, online=False)))
        courier = enter(VoteSender(site, node.id, link))
        running = RunningNode(site, node, link, Voter(node.id, shelf.model), shelf, stop)
        duties = enter(Workers(stop))
        duties.start_all(edge_node.workers, running)
        notify("READY=1")
        _Daemon(running, capture, courier, duties).listen()
        notify("STOPPING=1")


def _own_sources(site: Site, node: Node, stack: ExitStack) -> list[Source]:
    if not (node.sensors or node.camera):
        remedy = 'Give it one, such as `microphone = { device = "USB Audio" }`'
        raise UserError(f"node {node.id}", "has no sensor", remedy)
    cue = None
    if any(sensor.file for sensor in node.sensors.values()):
        cue = stack.enter_context(shared_cue(site.state_dir / "cues" / site.id, node.id))
    return sources_for(node.sensors, cue)


class _Daemon:
    def __init__(
        self, running: RunningNode, capture: Capture, courier: VoteSender, duties: Workers
    ) -> None:
        self._running, self._capture = running, capture
        self._courier, self._duties = courier, duties
        self._watch = SensorMonitor(capture.sources)
        self._clock = SystemClock()
        self._software = version("passby")
        self._started_s = boot_s()
        self._votes = 0
        self._states: tuple[object, ...] = ()
        self._status_due_s = 0.0

    def listen(self) -> None:
        watchdog = Watchdog()
        upkeep_s = 0.0
        healths = self._watch.health.values()
        for event in self._capture.events(self._running.stop):
            changed = False
            if event:
                health = self._watch.health[event.channel]
                before = health.state, str(health.fault)
                self._vote(self._watch.take(event))
                if changed := before != (health.state, str(health.fault)):
                    level = logging.WARNING if health.fault else logging.INFO
                    log.log(level, "%s: %s", event.channel, health.fault or health.state)
            # With no samples at all, systemd is left to restart us.
            if isinstance(event, Block) or all(health.state == "ended" for health in healths):
                watchdog.feed()
            if changed or boot_s() >= upkeep_s:
                upkeep_s = boot_s() + UPKEEP_S
                self._report_listening()
                self._report_status(changed)
        self._vote(self._watch.finish())
        self._report_listening()

    def _vote(self, passes: list[Pass]) -> None:
        clock = self._clock
        for heard in passes:
            clock.follow()
            vote = self._running.voter.cast(
                heard,
                clock.boot_epoch_s + heard.time_s,
                boot=clock.boot,
                monotonic_s=heard.time_s,
                clock_set=clock.is_set,
            )
            if vote:
                self._courier.send(vote)
                self._votes += 1
                self._running.announce(heard, vote)

    def _report_listening(self) -> None:
        clock = self._clock
        clock.follow()
        for start_s, end_s in self._watch.observed():
            interval = clock.boot_epoch_s + start_s, clock.boot_epoch_s + end_s
            self._courier.listened(*interval, clock.boot, start_s, clock.is_set)

    def _report_status(self, changed: bool) -> None:
        link, clock = self._running.link, self._clock
        # A new connection gets the last status again, whose time the hub must not take for now.
        states = (clock.synchronised, clock.steps, self._courier.disk_problem, link.connections)
        if changed or states != self._states or boot_s() >= self._status_due_s:
            self._states, self._status_due_s = states, boot_s() + STATUS_EVERY_S
            link.publish(self._status())

    def _status(self) -> NodeStatus:
        clock, courier, now_s = self._clock, self._courier, boot_s()
        since_s = self._watch.listening_since_s
        return NodeStatus(
            node=self._running.node.id,
            online=True,
            time=utc(clock.boot_epoch_s + now_s),
            boot=clock.boot,
            monotonic_s=round(now_s, 3),
            software=self._software,
            uptime_s=round(now_s - self._started_s),
            listening_since=None if since_s is None else utc(clock.boot_epoch_s + since_s),
            sensors={
                channel: self._watch.status(channel, source.patched_s)
                for channel, source in self._capture.sources.items()
            },
            clock=ClockStatus(
                synchronised=clock.synchronised, steps=clock.steps, last_step_s=clock.last_step_s
            ),
            model=self._running.voter.model.path.name,
            votes=self._votes,
            backlog=courier.waiting,
            discarded=courier.discarded,
            disk_problem=courier.disk_problem,
            faults=tuple(f"{duty}: {cause}" for duty, cause in self._duties.failing.items()),
        )
