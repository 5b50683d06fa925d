"""Grading congestion from camera stills. Only a node with a camera imports this."""

from roadside.errors import UserError

try:
    import cv2
    import PIL  # noqa: F401
except ImportError as error:
    _REMEDY = "Run `pip install opencv-python-headless pillow`, the [camera] extra"
    raise UserError("camera", "needs OpenCV and Pillow", _REMEDY) from error

# Stills are small, and the other cores belong to the microphone.
cv2.setNumThreads(0)
