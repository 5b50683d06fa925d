"""The two networks of the detector, and their training. Only this file needs PyTorch."""

import warnings
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch
from numpy.random import Generator
from scipy.optimize import linear_sum_assignment
from scipy.special import expit
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, relu

from benchmarks.pass_network.scenes import Scene
from benchmarks.pass_network.weights import save_weights
from edge_node.classification.training.export import OPSET
from edge_node.detection.candidates import CandidateFinder, sample_of
from edge_node.detection.frames import RECENT_FRAMES, network_input
from edge_node.detection.networks import (
    AHEAD,
    BEHIND,
    DILATIONS,
    EMBEDDING,
    PAST_DILATION,
    PassNetwork,
)
from edge_node.detection.site_profile import SiteContext
from edge_node.detection.spectra import RATE_HZ

CHANNELS = 48
TIMING_S = 0.25  # the width of the peak that the network is asked for
MATCH_S, HEARD_S = 1.0, 4.0
BATCH, CROP_FRAMES = 16, 400


class _PassNetwork(nn.Module):
    """What `PassNetwork` runs."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.first = nn.Conv1d(inputs, CHANNELS, 3)
        self.layers = nn.ModuleList(
            nn.Sequential(nn.Conv1d(CHANNELS, CHANNELS, 3, dilation=step), nn.BatchNorm1d(CHANNELS))
            for step in (*DILATIONS, PAST_DILATION)
        )
        self.embedding = nn.Conv1d(CHANNELS, EMBEDDING, 1)
        self.logits = nn.Conv1d(EMBEDDING, 2, 1)

    def forward(self, columns: Tensor) -> Tensor:
        hidden = self.first(columns)
        crops = [*(slice(step, -step) for step in DILATIONS), slice(2 * PAST_DILATION, None)]
        for layer, crop in zip(self.layers, crops, strict=True):
            hidden = hidden[..., crop] + relu(layer(hidden))
        embedding = relu(self.embedding(hidden))
        return torch.cat([self.logits(embedding), embedding], 1)


class _GateNetwork(nn.Module):
    def __init__(self, rows: Tensor) -> None:
        super().__init__()
        self.centre, self.spread = rows.mean(0), rows.std(0) + 0.05
        self.layers = nn.Sequential(
            nn.Linear(rows.shape[1], 128), nn.ReLU(), nn.Dropout(0.3), nn.Linear(128, 1)
        )

    def forward(self, rows: Tensor) -> Tensor:
        return self.layers((rows - self.centre) / self.spread)


def train_pass_network(scenes: Iterable[Scene], epochs: int, random: Generator, file: Path) -> None:
    torch.manual_seed(0)
    inputs, targets = zip(*map(_example, scenes), strict=True)
    network, frames = _PassNetwork(len(inputs[0])), targets[0].shape[1]

    def loss() -> Tensor:
        # A quarter of a crop beyond each end, so that a stream's start and end are well known.
        starts = random.integers(-CROP_FRAMES // 4, frames - CROP_FRAMES * 3 // 4, BATCH)
        crops = list(
            zip(
                random.integers(len(inputs), size=BATCH),
                starts.clip(0, frames - CROP_FRAMES),
                strict=True,
            )
        )
        columns = [inputs[one][:, at : at + BEHIND + CROP_FRAMES + AHEAD] for one, at in crops]
        wanted = torch.stack([targets[one][:, at : at + CROP_FRAMES] for one, at in crops])
        with torch.autocast("cpu"):
            logits = network(torch.stack(columns))[:, :2]
        return binary_cross_entropy_with_logits(logits.float(), wanted[:, :2], wanted[:, 2:])

    _fit(network, loss, epochs * len(inputs) * frames // (BATCH * CROP_FRAMES), 8e-3)
    _export(network, inputs[0][None].float(), file, {2: "frames"})


def train_gate_network(
    scenes: Iterable[Scene], passes: PassNetwork, random: Generator, file: Path
) -> None:
    """The scenes must be new to the pass network."""
    torch.manual_seed(0)
    examples = [each for scene in scenes for each in _candidates(scene, passes)]
    rows, truths = (torch.from_numpy(np.float32(part)) for part in zip(*examples, strict=True))
    network = _GateNetwork(rows)

    def loss() -> Tensor:
        batch = random.integers(len(rows), size=256)
        return binary_cross_entropy_with_logits(network(rows[batch])[:, 0], truths[batch])

    _fit(network, loss, 25 * len(rows) // 256, 4e-3)
    _export(network, rows[:1], file, {})


def _example(scene: Scene) -> tuple[Tensor, Tensor]:
    padding = (BEHIND + RECENT_FRAMES - 1, AHEAD), (0, 0)
    columns = network_input(np.pad(scene.features, padding, "edge"))
    times_s = sample_of(np.arange(len(scene.features))) / RATE_HZ
    away_s = np.abs(times_s[:, None] - scene.passes_s).min(axis=1, initial=99) / scene.stretch
    wanted = np.exp(-0.5 * (away_s / TIMING_S) ** 2), expit((MATCH_S - away_s) / 0.15)
    # Only the second logit must tell a vehicle from other sounds. The first may peak in those, so
    # that a vehicle with an unusual sound still becomes a candidate, and its site can speak for it.
    weights = np.where(away_s < HEARD_S, 1, 0.01), np.full(len(away_s), 0.3)
    return torch.from_numpy(columns).bfloat16(), torch.from_numpy(np.float32([*wanted, *weights]))


def _candidates(scene: Scene, passes: PassNetwork) -> Sequence[tuple[np.ndarray, bool]]:
    """Each candidate's row, and whether it is the best match of a vehicle."""
    finder, site = CandidateFinder(passes), SiteContext()
    peaks = finder.push_frames(scene.features) + finder.finish()
    times_s = np.array([peak.sample / RATE_HZ for peak in peaks])
    rows = [site.compare(at_s, peak.evidence)[0] for at_s, peak in zip(times_s, peaks, strict=True)]
    away_s = np.abs(scene.passes_s[:, None] - times_s) / scene.stretch
    cost = 2 * away_s**2 - 0.3 * np.array([row[0] for row in rows]) - 5
    vehicles, matches = linear_sum_assignment(np.where(away_s < MATCH_S, cost, 0))
    matched = set(matches[away_s[vehicles, matches] < MATCH_S])
    return [(row, index in matched) for index, row in enumerate(rows)]


def _fit(network: nn.Module, loss: Callable[[], Tensor], steps: int, rate: float) -> None:
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, rate, steps, pct_start=0.1)
    for _ in range(steps):
        optimiser.zero_grad()
        loss().backward()
        optimiser.step()
        schedule.step()


def _export(network: nn.Module, example: Tensor, file: Path, varying: dict[int, str]) -> None:
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        exported = Path(folder, "network.onnx")
        torch.onnx.export(
            network.eval(),
            (example,),
            exported,
            input_names=["input"],
            dynamic_axes={"input": varying},
            opset_version=OPSET,
            dynamo=False,
        )
        save_weights(exported, file)
