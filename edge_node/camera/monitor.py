"""Fetches a camera's stills and reports their congestion level. No still is kept."""

import io
import logging
import time
from threading import Event

from edge_node.camera.grading import GradeHistory, Motion, Smoother, jam_labels
from edge_node.camera.model import CongestionModel, CongestionPrediction
from edge_node.camera.snapshot import SnapshotSource
from roadside.errors import UserError
from roadside.messages.congestion import CameraReport, Grade
from roadside.messages.message import utc
from roadside.mqtt.link import Link
from roadside.site.camera import Camera
from roadside.system.clock import boot_s

log = logging.getLogger(__name__)


class CameraMonitor:
    def __init__(self, camera: Camera) -> None:
        self._camera, self._snapshots = camera, SnapshotSource(camera)
        self._model = CongestionModel(camera.model)
        self.jams = jam_labels(self._model.header.classes, camera.congested)
        file = camera.file
        age_s = time.time() - file.stat().st_mtime if file and file.exists() else 0.0
        self._motion = Motion(boot_s() - max(age_s, 0.0))

    def classify_snapshot(self) -> CongestionPrediction:
        header, limit_s = self._model.header, self._camera.frozen_after_s
        try:
            still = header.read(io.BytesIO(self._snapshots.fetch()), "camera's picture")
        except UserError as error:
            return self._model.classify(str(error))
        except OSError as error:
            return self._model.classify(f"its file cannot be read: {error.strerror}")
        prediction = self._model.classify(header.features(still))
        if self._motion.unchanged_for_s(still, boot_s()) > limit_s and not prediction.problem:
            return self._model.classify(f"the picture is frozen: no change in {limit_s:g} s")
        return prediction


def report_congestion(camera: Camera, node_id: str, link: Link, stop: Event) -> None:
    monitor = CameraMonitor(camera)
    if not monitor.jams:
        log.warning("camera: no level is known to be a jam; name them in `congested`")
    smoother, history = Smoother(monitor.jams), GradeHistory(camera.silent_after_s)
    former = Grade()
    while not stop.is_set():
        grade = smoother.push(monitor.classify_snapshot())
        if grade.problem != former.problem:
            log.warning("congestion is %s: %s", grade.level, grade.problem or "the camera sees")
        former = grade
        spells, now = history.push(grade, boot_s()), utc(time.time())
        link.publish(CameraReport(**dict(grade), node=node_id, time=now, spells=spells))
        stop.wait(camera.every_s)
