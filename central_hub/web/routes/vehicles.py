"""The latest vehicles, and the votes behind each."""

import time

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from central_hub.store.feeds import latest_vehicles
from central_hub.store.layouts import layout_at, read_layouts
from central_hub.store.vehicles import vehicle_by_id
from central_hub.store.votes import votes_between
from central_hub.web.backend import Backend, json_response, refusal

_LATEST = 30  # enough to fill a wall screen
_AHEAD_S = 60  # anything later was dated by a wrong clock, and would always stay on top
_AROUND_S = 6.0  # includes the vehicles before and after, and a node's clock offset


def routes(backend: Backend) -> list[BaseRoute]:
    def latest(request: Request) -> Response:
        payloads = latest_vehicles(backend.hub.db, time.time() + _AHEAD_S, _LATEST)
        return Response(f"[{','.join(payloads)}]", media_type="application/json")

    def detail(request: Request) -> Response:
        db = backend.hub.db
        vehicle = vehicle_by_id(db, request.path_params["id"])
        if vehicle is None:
            return refusal(404, "There is no vehicle with that id")
        time_s, passed_s = vehicle.time.timestamp(), (0.0, *vehicle.passed_s)
        first_s, last_s = time_s + min(passed_s), time_s + max(passed_s)
        around = votes_between(db, first_s - _AROUND_S, last_s + _AROUND_S)
        own = set(zip(vehicle.nodes, vehicle.votes, strict=False))
        votes = [vote for vote in around if (vote.node, vote.id) in own]
        others = [{"node": v.node, "time": v.time} for v in around if (v.node, v.id) not in own]
        nodes = layout_at(read_layouts(db, backend.site), time_s).site.nodes
        places_m = {node.id: node.place_at(vehicle.time).position_m for node in nodes}
        return json_response(
            {"vehicle": vehicle, "votes": votes, "other_votes": others, "positions_m": places_m}
        )

    return [Route("/api/latest", latest), Route("/api/vehicles/{id:path}", detail)]
