"""The check of a node's camera."""

from passby.checks.result import CheckResult
from roadside.errors import UserError
from roadside.site.camera import Camera


def check_camera(camera: Camera) -> CheckResult:
    try:
        from edge_node.camera.monitor import CameraMonitor

        lookout = CameraMonitor(camera)
    except (UserError, OSError) as error:
        return CheckResult.failure("camera", error)
    verdict = lookout.classify_snapshot()
    if verdict.problem:
        return CheckResult("camera", "failed", verdict.problem, "Look at its snapshot yourself")
    if not lookout.jams:
        detail = f"sees {verdict.label}, and no level is known to be a jam"
        return CheckResult("camera", "warning", detail, "Name them in the camera's `congested`")
    return CheckResult(
        "camera", "ok", f"sees {verdict.label}; a jam is {' or '.join(lookout.jams)}"
    )
