"""What the sound alone says of light and heavy

Each row gives the medians of three cues that need no other pass and no fixed gain. *Bass* is the
level from 90 to 710 Hz, less that of the tyre band. *Harmonics* is how far the eight strongest
lines from 40 to 500 Hz stand over those beside them. *Starter* is that model's probability of
`heavy`. The real road has no class labels, so its passes are grouped by an untaught node's label.
"""

import csv
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy.ndimage import median_filter
from scipy.signal import welch

from edge_node.classification.model import Model
from edge_node.detection.events import Samples
from edge_node.detection.spectra import RATE_HZ, band_power
from passby.offline.node_replay import votes_on
from roadside.labels import HEAVY
from roadside.site.sensors import Sensor
from testkit.harness import DATA, Figure
from testkit.heard_votes import passes_in_recordings
from testkit.real_clips import clip_at, listed

_MOST_CLIPS = 100


def measure() -> Iterator[Figure]:
    starter, sounds = Model.starter(), defaultdict(list)
    for row in listed("grilstad"):
        sounds[f"Grilstad, {row['label']}"].append(clip_at(row["path"]))
    with (DATA / "idmt" / "test.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            name = f"IDMT-Traffic, {row['label']}"
            if row["label"] in ("car", "truck") and len(sounds[name]) < _MOST_CLIPS:
                sounds[name].append(clip_at(f"idmt/{row['path']}"))
    for path in sorted((DATA / "road").glob("*.ogg")):
        passes = list(passes_in_recordings({"microphone": Sensor(file=path)}))
        for pass_, vote in zip(passes, votes_on(passes, "n1", starter), strict=True):
            name = f"The real road, hour {path.stem.removeprefix('hour')}, called {vote.label}"
            sounds[name].append(pass_.excerpt["microphone"])
    for name, own in sorted(sounds.items()):
        bass_db, lines_db, heavy = np.median([_cues(sound, starter) for sound in own], axis=0)
        what = f"{name}, {len(own)} passes: bass; harmonics; starter"
        yield Figure(what, "real", f"{bass_db:+.1f} dB; {lines_db:.1f} dB; {heavy:.2f}")


def _cues(sound: Samples, starter: Model) -> tuple[float, float, float]:
    middle = sound[max(len(sound) // 2 - RATE_HZ, 0) :][: 2 * RATE_HZ]
    low, tyres = (np.median(band_power(middle, band)) for band in ((90, 710), (710, 2300)))
    frequencies_hz, power = welch(middle, RATE_HZ, nperseg=2048)
    levels_db = 10 * np.log10(power)
    over_db = (levels_db - median_filter(levels_db, 15))[
        (frequencies_hz > 40) & (frequencies_hz < 500)
    ]
    heavy = starter.classify({"microphone": sound}).probabilities.get(HEAVY, 0.0)
    return 10 * np.log10(low / tyres), np.sort(over_db)[-8:].mean(), heavy
