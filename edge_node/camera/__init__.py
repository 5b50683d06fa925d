"""Grading congestion from camera stills. Only a node with a camera imports this."""

from roadside.errors import UserError

try:
    import cv2
    import httpx  # noqa: F401
    import PIL  # noqa: F401
except ImportError as error:
    _REMEDY = "Run `pip install opencv-python-headless pillow httpx`, the [camera] extra"
    raise UserError("camera", "needs OpenCV, Pillow and HTTPX", _REMEDY) from error

# Stills are small, and the other cores belong to the microphone.
cv2.setNumThreads(0)
