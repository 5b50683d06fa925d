"""What the stored models were trained on and asked about. It must never change.

So it uses no simulator, and `RandomState`, whose numbers NumPy keeps the same.
"""

import numpy as np
import soundfile
from PIL import Image

PITCHES_HZ = {"car": 700, "truck": 150}
CARS = {"free": 4, "jam": 60}
ROUTES = {"east": (300, 0), "north": (0, 300)}


def write_clip(path, label, seed):
    """A hum in noise that rises and falls."""
    random, times_s = np.random.RandomState(seed), np.arange(40_000) / 8000
    hum = np.sin(2 * np.pi * PITCHES_HZ[label] * random.uniform(0.9, 1.1) * times_s)
    level = 0.1 / np.hypot(1, 3 * (times_s - 2.5))
    soundfile.write(path, level * (hum + random.normal(size=len(hum))), 8000)
    return path


def write_still(path, label, seed):
    random = np.random.RandomState(seed)
    picture = random.normal(120, 2, (240, 320))
    picture[:, 20::40] = 220
    for top, left in random.randint(0, (225, 300), (CARS[label], 2)):
        picture[top : top + 11, left : left + 14] = random.choice([25, 60, 200, 235])
    Image.fromarray(picture.astype(np.uint8)).save(path)
    return path


def write_tracks(path, ends, seed):
    """`ends` gives the label and the last point of each straight track."""
    random, rows = np.random.RandomState(seed), ["track,frame,x,y,label"]
    for track, (label, end) in enumerate(ends):
        points = np.linspace(random.normal(0, 2, 2), end + random.normal(0, 2, 2), 30)
        points += random.normal(0, 0.3, points.shape)
        rows += [f"{track},{at},{x:.2f},{y:.2f},{label}" for at, (x, y) in enumerate(points)]
    path.write_text("\n".join(rows))
    return path
