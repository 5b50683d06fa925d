"""Where live blocks come from: audio devices, serial ports, and files played in real time."""
