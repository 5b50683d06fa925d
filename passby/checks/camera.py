"""The check of a node's camera."""

from passby.checks.result import Result
from roadside.errors import UserError
from roadside.site.camera import Camera


def check_camera(camera: Camera) -> Result:
    try:
        from edge_node.camera.lookout import Lookout

        lookout = Lookout(camera)
    except (UserError, OSError) as error:
        return Result.failure("camera", error)
    verdict = lookout.look()
    if verdict.problem:
        return Result("camera", "failed", verdict.problem, "Look at its snapshot yourself")
    if not lookout.jams:
        detail = f"sees {verdict.label}, and no level is known to be a jam"
        return Result("camera", "warning", detail, "Name them in the camera's `congested`")
    return Result("camera", "ok", f"sees {verdict.label}; a jam is {' or '.join(lookout.jams)}")
