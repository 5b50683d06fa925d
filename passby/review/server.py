"""The page and what it asks for, behind the hub's guard, for this machine alone."""

import base64
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import numpy as np
from pydantic import Field
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from central_hub.web.backend import Query, json_response, read_query
from central_hub.web.guard import STATIC
from central_hub.web.html_page import html_page
from edge_node.detection.events import Samples
from passby.review import sound
from passby.review.listening import Listened
from passby.review.tally import SHOWN_S, ReviewTally
from roadside.errors import UserError
from roadside.labels import BACKGROUND, UNKNOWN

_OWN_STATIC = Path(__file__).parent / "static"
_OVERVIEW_POINTS = 1500
_LOUD_SHARE, _PLAYED_DB = 0.99, -16  # the loudest hundredth of the seconds is played at this level
_SPECTRUM_DB = (-70, -8)  # the spectrogram's darkest and brightest, against that loud level

Seconds = Annotated[float, Field(ge=-SHOWN_S, le=1e9)]


class _View(Query):
    at_s: Seconds  # its middle


class _Answer(Query):
    time_s: Seconds
    label: str | None


def review_routes(
    name: str,
    classes: Sequence[str],
    listened: Listened,
    recorded: sound.RecordedSound,
    tally: ReviewTally,
) -> list[BaseRoute]:
    levels_db = listened.levels_db
    heard_db = levels_db[~np.isnan(levels_db)]
    loud_db = float(np.quantile(heard_db, _LOUD_SHARE)) if len(heard_db) else 0.0
    step_s = len(levels_db) // _OVERVIEW_POINTS + 1
    overview_db = np.fmax.reduceat(levels_db, np.arange(0, len(levels_db), step_s))

    def state(_: Request) -> Response:
        return json_response(
            {
                "name": name,
                "tally": str(tally.path),
                "classes": classes,
                "duration_s": listened.observed[-1, 1].item(),
                "shown_s": SHOWN_S,
                "band_hz": sound.BAND_HZ,
                "loud_db": loud_db,
                "overview_step_s": step_s,
                "overview_db": overview_db.round(1).tolist(),
                "marks": [(at_s, label, round(p, 3)) for at_s, label, p in listened.marks],
                "answers": list(tally.answers.items()),
            }
        )

    def shown(request: Request) -> Samples:
        return recorded.read(read_query(request, _View).at_s - SHOWN_S, 2 * SHOWN_S)

    def wav(request: Request) -> Response:
        content = sound.as_wav(shown(request), 10 ** ((_PLAYED_DB - loud_db) / 20))
        return Response(content, media_type="audio/wav")

    def picture(request: Request) -> Response:
        spectrum_db, level_db = sound.picture_of(shown(request))
        shades = np.interp(spectrum_db[::-1] - loud_db, _SPECTRUM_DB, (0, 255)).astype(np.uint8)
        spectrogram = base64.b64encode(shades.tobytes()).decode()
        levels = level_db.astype(float).round(1).tolist()
        return json_response({"spectrogram": spectrogram, "level_db": levels})

    async def answer(request: Request) -> Response:
        given = _Answer.model_validate_json(await request.body())
        if given.label not in (*classes, *tally.answers.values(), UNKNOWN, BACKGROUND, None):
            raise UserError(repr(given.label), "is not one of the classes", "Reload the page")
        await run_in_threadpool(tally.answer, round(given.time_s, 3), given.label)
        return json_response({})

    return [
        Route("/", lambda _: html_page(_OWN_STATIC / "review.html")),
        Route("/api/site", state),  # where the hub's scripts look for what a page is about
        Route("/api/sound", wav),
        Route("/api/picture", picture),
        Route("/api/answer", answer, methods=["POST"]),
        Mount("/static/review", StaticFiles(directory=_OWN_STATIC)),
        Mount("/static", StaticFiles(directory=STATIC)),
    ]
