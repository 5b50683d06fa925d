"""The least that any program does with a list of clips or stills: decode each file."""

import csv
import sys
from pathlib import Path

with Path(sys.argv[1]).open() as file:
    paths = [row["path"] for row in csv.DictReader(file)]

if paths[0].endswith(".jpg"):
    from PIL import Image

    for path in paths:
        Image.open(path).convert("L")
else:
    import soundfile
    import soxr

    for path in paths:
        soxr.resample(*soundfile.read(path, dtype="float32"), 4960)
