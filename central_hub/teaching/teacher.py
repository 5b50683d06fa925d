"""The hub's side of teaching. Its state is in the store, so it survives any loss or restart."""

import logging
import time

from central_hub.hub import Hub
from central_hub.store import lessons
from central_hub.store.database import transaction
from central_hub.store.tallies import set_standing
from roadside.messages.teaching import REPEAT_S, PassesToHub, PassesToNode, Progress

log = logging.getLogger(__name__)


class Teacher:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._nodes = {node.id for node in hub.site.nodes}
        self._progress = lessons.read_progress(hub.db)
        self._sent: object = None
        self._due_s = 0.0

    def take(self, message: Progress | PassesToHub) -> None:
        if message.node not in self._nodes:
            return
        if isinstance(message, PassesToHub):
            self._take_passes(message)
        elif message != self._progress.get(message.node):
            with transaction(self._hub.db):
                lessons.put_progress(self._hub.db, message)
                self._withdraw_if_refused()
            self._progress[message.node] = message

    def send_missing(self) -> None:
        """Send each node what it lacks: at once on a change, and then every `REPEAT_S`."""
        db = self._hub.db
        current = newest, withdrawn = lessons.newest_lesson(db), lessons.withdrawn_lessons(db)
        if not newest or (current == self._sent and time.monotonic() < self._due_s):
            return
        self._sent, self._due_s = current, time.monotonic() + REPEAT_S
        for node in self._nodes & self._progress.keys():
            progress, lesson = self._progress[node], lessons.lesson_due(db, node)
            serves_withdrawn = progress.serving and progress.serving.lesson in withdrawn
            if serves_withdrawn or progress.lesson != lesson:
                self._hub.link.publish(lessons.lesson_for(db, lesson, node))
            self._ask_for_passes(node)

    def _take_passes(self, passes: PassesToHub) -> None:
        db, node = self._hub.db, passes.node
        if passes.wanted:
            energies = lessons.read_energies(db, node, passes.wanted)
            self._hub.link.publish(PassesToNode(node=node, energies=energies))
        # A repeated answer prompts no request, or each repeat would start another stream.
        if passes.energies and lessons.keep_energies(db, node, passes.energies):
            self._ask_for_passes(node)

    def _ask_for_passes(self, node: str) -> None:
        db = self._hub.db
        if wanted := lessons.uncopied_votes(db, lessons.lesson_due(db, node), node):
            self._hub.link.publish(PassesToNode(node=node, wanted=wanted))

    def _withdraw_if_refused(self) -> None:
        """Labels add up, so a wrong tally would harm every later lesson."""
        db = self._hub.db
        lesson = lessons.newest_lesson(db)
        if lesson is None or lesson.withdrawn:
            return
        progress = lessons.read_progress(db)
        outcomes = [progress[node].outcome for node in self._nodes & progress.keys()]
        refusals = sum(
            (each.lesson, each.verdict) == (lesson.id, "unrelated") for each in outcomes if each
        )
        if 2 * refusals > len(outcomes):
            tally = lesson.latest_tally
            log.warning("tally %s is refused: its labels do not match the sound", tally)
            set_standing(db, tally, "refused")
            lessons.mark_refused(db, lesson.id)
