"""The labels that passby gives a meaning to. A model may have any others."""

UNKNOWN = "unknown"  # a vehicle of uncertain class
BACKGROUND = "background"  # no vehicle, so no vote
LIGHT = "light"
HEAVY = "heavy"

ROLL_UP = {
    "car": LIGHT,
    "motorcycle": LIGHT,
    LIGHT: LIGHT,
    "bus": HEAVY,
    "truck": HEAVY,
    "container_truck": HEAVY,
    HEAVY: HEAVY,
}
