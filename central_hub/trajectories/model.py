"""Learnt routes, as one JSON file, and what they say of new tracks."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, PositiveFloat, ValidationError

from central_hub.trajectories.dictionary import SHORTLIST, Dictionary, Explanation
from central_hub.trajectories.joining import chains_of, joined
from central_hub.trajectories.reading import Trajectories
from central_hub.trajectories.shapes import POINTS, Motions, motions_of
from central_hub.trajectories.solvers import Solver
from roadside.arrays import Floats
from roadside.errors import UserError
from roadside.storage.versions import refuse_newer

FORMAT_VERSION = 2
REASONS = "route", "wander", "pace", "route"  # for each column of `departures`


@dataclass(frozen=True)
class RoutePrediction:
    """A track of one point shows nothing, so it has no label and no score."""

    track: str
    label: str | None = None
    abnormal: bool = False
    score: float | None = None  # abnormal above 1
    reason: str | None = None


class RouteExample(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    route: str
    duration: PositiveFloat
    shape: Annotated[list[tuple[float, float]], Field(min_length=POINTS, max_length=POINTS)]


class RouteModel(BaseModel):
    version: int = FORMAT_VERSION
    kind: Literal["tracks"]
    solver: Solver
    nonzeros: Annotated[int, Field(ge=1, le=SHORTLIST)] | None
    along: float = Field(gt=0, le=1)
    limits: list[PositiveFloat] = Field(min_length=3, max_length=4)  # version 1 lacks the last
    examples: list[RouteExample] = Field(min_length=2)

    @classmethod
    def load(cls, path: Path) -> Self:
        content = path.read_bytes()
        try:
            refuse_newer(path, content, FORMAT_VERSION)
            return cls.model_validate_json(content)
        except ValidationError as error:
            remedy = "Name a file from `passby tracks train`"
            raise UserError(path, "is not a model of routes, or is damaged", remedy) from error

    @cached_property
    def routes(self) -> list[str]:
        return list(dict.fromkeys(example.route for example in self.examples))

    @cached_property
    def dictionary(self) -> Dictionary:
        numbers = {route: number for number, route in enumerate(self.routes)}
        shapes = np.array([example.shape for example in self.examples])
        routes = np.array([numbers[example.route] for example in self.examples])
        return Dictionary(shapes, routes, self.along, self.solver, self.nonzeros)

    def classify(self, tracks: Trajectories) -> list[RoutePrediction]:
        """Pieces that together make a normal track each get that track's route and score."""
        predictions = {name: RoutePrediction(name) for name in tracks.names}
        tracks = tracks.where(tracks.counts > 1)
        if not tracks.names:
            return list(predictions.values())
        alone = self._each_alone(tracks)
        predictions |= zip(tracks.names, alone, strict=True)
        usual_frames = np.median([example.duration for example in self.examples])
        lengths = np.linalg.norm(np.diff(self.dictionary.shapes, axis=1), axis=2).sum(axis=1)
        flagged = np.array([each.abnormal for each in alone])
        if chains := chains_of(tracks, flagged, float(usual_frames), float(np.median(lengths))):
            for chain, whole in zip(chains, self._each_alone(joined(tracks, chains)), strict=True):
                names = () if whole.abnormal else [tracks.names[at] for at in chain]
                predictions |= {name: replace(whole, track=name) for name in names}
        return list(predictions.values())

    def _each_alone(self, tracks: Trajectories) -> list[RoutePrediction]:
        motions = motions_of(tracks)
        explanation = self.dictionary.explain(motions.shapes)
        durations = np.array([example.duration for example in self.examples])
        measured = departures(motions, self.dictionary, explanation, durations)
        excess = measured[:, : len(self.limits)] / self.limits
        scores, reasons = excess.max(axis=1).round(4).tolist(), excess.argmax(axis=1).tolist()
        rows = zip(tracks.names, explanation.routes.tolist(), scores, reasons, strict=True)
        return [
            RoutePrediction(
                name, self.routes[route], score > 1, score, REASONS[reason] if score > 1 else None
            )
            for name, route, score, reason in rows
        ]


def departures(
    motions: Motions, known: Dictionary, explanation: Explanation, known_durations: Floats
) -> Floats:
    """How far each track is from normal, with a column for each of the reasons."""
    usual = np.median(known_durations[explanation.atoms], axis=1)
    paces = np.abs(np.log(motions.durations / usual))
    # This sees a track that keeps its lane but ends elsewhere. Trackers also cut normal tracks
    # short, and the root keeps those from scoring above a track in an unknown lane.
    nearest = np.sqrt(known.nearest_distances(motions.shapes))
    return np.column_stack([explanation.distances, motions.wanders, paces, nearest])
