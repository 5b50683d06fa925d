"""One roadside board: from samples to votes."""

import os

# Or onnxruntime, once imported, keeps an id for this machine and reports its use to Microsoft.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
