"""The node daemon: capture sound, detect passes, send votes, and report its status."""

import logging
import secrets
from collections.abc import Sequence
from contextlib import ExitStack
from importlib.metadata import version
from threading import Event

import edge_node.workers
from edge_node.capture.capture import Capture, sources_for
from edge_node.capture.monitor import SensorMonitor
from edge_node.capture.playback import shared_start
from edge_node.capture.source import Source
from edge_node.classification.gate_model import load_gate
from edge_node.classification.model import Model
from edge_node.classification.untaught import UntaughtClassifier
from edge_node.classification.voting import Voter
from edge_node.delivery.listening import ListeningKind
from edge_node.delivery.vote_sender import VoteSender, node_folder
from edge_node.detection.events import Block, Pass
from edge_node.running import RunningNode
from edge_node.teaching.learnt_state import read_state
from edge_node.teaching.registry import ModelRegistry
from roadside.errors import UserError
from roadside.messages.message import utc
from roadside.messages.node_status import STATUS_EVERY_S, ClockStatus, NodeStatus
from roadside.mqtt.credentials import check_credentials
from roadside.mqtt.link import Link
from roadside.site import Node, Site
from roadside.site.broker import node_login
from roadside.system.clock import SystemClock, boot_s
from roadside.system.service import Watchdog, notify, sole_copy
from roadside.system.workers import Workers

REPORT_S = 1.0

log = logging.getLogger(__name__)


def run_node(
    site: Site,
    node_id: str,
    stop: Event,
    sources: Sequence[Source] | None = None,
    model: Model | None = None,
) -> None:
    """Run until `stop` is set. `sources` and `model` replace those of the site file."""
    node = site.node(node_id)
    login = node_login(site.id, node.id)
    check_credentials(site.broker, login)
    with ExitStack() as stack:
        enter = stack.enter_context
        enter(sole_copy(node_folder(site, node.id) / "lock", f"node {node.id}"))
        # Devices open while the model loads.
        capture = enter(Capture(_own_sources(site, node, stack) if sources is None else sources))
        registry = ModelRegistry(node_folder(site, node.id), node, model)
        link = enter(Link(site.broker, site.id, login, NodeStatus(node=node.id, online=False)))
        sender = enter(VoteSender(site, node.id, link))
        gate, voter = load_gate(), Voter(node.id, registry.model)
        learnt = read_state(registry.node_folder, gate.network.name)
        gate.site.profile, voter.untaught = learnt.site, UntaughtClassifier(learnt.recent)
        running = RunningNode(site, node, link, gate, voter, registry, stop)
        workers = enter(Workers(stop))
        workers.start_all(edge_node.workers, running)
        notify("READY=1")
        _Daemon(running, capture, sender, workers).listen()
        notify("STOPPING=1")


def _own_sources(site: Site, node: Node, stack: ExitStack) -> list[Source]:
    if not (node.sensors or node.camera):
        remedy = 'Give it one, such as `microphone = { device = "USB Audio" }`'
        raise UserError(f"node {node.id}", "has no sensor", remedy)
    start = None
    if any(sensor.file for sensor in node.sensors.values()):
        start = stack.enter_context(shared_start(site.state_dir / "cues" / site.id, node.id))
    return sources_for(node.sensors, start)


class _Daemon:
    def __init__(
        self, running: RunningNode, capture: Capture, sender: VoteSender, workers: Workers
    ) -> None:
        self._running, self._capture = running, capture
        self._sender, self._workers = sender, workers
        self._monitor = SensorMonitor(capture.sources, running.gate, running.site.has_lone_node)
        self._clock = SystemClock()
        self._software = version("passby")
        self._started_s = boot_s()
        self._run = secrets.token_hex(4)
        self._votes = 0
        self._states: tuple[object, ...] = ()
        self._status_due_s = 0.0

    def listen(self) -> None:
        watchdog = Watchdog()
        report_at_s = 0.0
        healths = self._monitor.health.values()
        for event in self._capture.events(self._running.stop):
            changed = False
            if event:
                health = self._monitor.health[event.channel]
                before = health.state, str(health.fault)
                self._running.gate.rule = self._running.voter.model.counting
                self._vote(self._monitor.push(event))
                if changed := before != (health.state, str(health.fault)):
                    level = logging.WARNING if health.fault else logging.INFO
                    log.log(level, "%s: %s", event.channel, health.fault or health.state)
            # If no samples come at all, the watchdog is not fed and systemd restarts the node.
            if isinstance(event, Block) or all(health.state == "ended" for health in healths):
                watchdog.feed()
            if changed or boot_s() >= report_at_s:
                report_at_s = boot_s() + REPORT_S
                self._report_listening()
                self._report_status(changed)
        self._vote(self._monitor.finish())
        self._report_listening()

    def _vote(self, passes: list[Pass]) -> None:
        clock = self._clock
        for pass_ in passes:
            clock.follow()
            vote = self._running.voter.cast(
                pass_,
                clock.boot_epoch_s + pass_.time_s,
                boot=clock.boot,
                monotonic_s=pass_.time_s,
                clock_set=clock.is_set,
                clock_synchronised=clock.synchronised,
            )
            if vote:
                self._sender.send(vote)
                self._votes += 1
                self._running.announce(pass_, vote)

    def _report_listening(self) -> None:
        clock = self._clock
        clock.follow()

        def report(start_s: float, end_s: float, kind: ListeningKind) -> None:
            interval = clock.boot_epoch_s + start_s, clock.boot_epoch_s + end_s
            self._sender.listened(*interval, clock.boot, start_s, clock.is_set, kind)

        for start_s, end_s, is_queue in self._monitor.queues.take():
            report(start_s, end_s, "queue" if is_queue else "masked")
        for start_s, end_s in self._monitor.observed():
            report(start_s, end_s, "plain")

    def _report_status(self, changed: bool) -> None:
        link, clock = self._running.link, self._clock
        # A new connection resends the last status with its old time, so send a fresh one.
        states = (clock.synchronised, clock.steps, self._sender.disk_problem, link.connections)
        if changed or states != self._states or boot_s() >= self._status_due_s:
            self._states, self._status_due_s = states, boot_s() + STATUS_EVERY_S
            link.publish(self._status())

    def _status(self) -> NodeStatus:
        clock, sender, now_s = self._clock, self._sender, boot_s()
        since_s = self._monitor.listening_since_s
        return NodeStatus(
            node=self._running.node.id,
            online=True,
            time=utc(clock.boot_epoch_s + now_s),
            boot=clock.boot,
            run=self._run,
            monotonic_s=round(now_s, 3),
            software=self._software,
            uptime_s=round(now_s - self._started_s),
            listening_since=None if since_s is None else utc(clock.boot_epoch_s + since_s),
            queue=self._monitor.queues.in_queue,
            sensors={channel: self._monitor.status(channel) for channel in self._capture.sources},
            clock=ClockStatus(
                synchronised=clock.synchronised, steps=clock.steps, last_step_s=clock.last_step_s
            ),
            model=self._running.voter.model.path.name,
            votes=self._votes,
            backlog=sender.waiting,
            discarded=sender.discarded,
            disk_problem=sender.disk_problem,
            faults=tuple(f"{worker}: {cause}" for worker, cause in self._workers.failing.items()),
        )
