"""Count and classify road traffic by ear. docs/python.md describes this API."""

from typing import TYPE_CHECKING

from roadside.errors import UserError

__all__ = [
    "UserError",
    "calibrate",
    "classify",
    "detect",
    "forecast",
    "replay",
    "report",
    "survey",
    "train",
    "verify",
]
__version__: str

if TYPE_CHECKING:
    from passby.api import (
        calibrate,
        classify,
        detect,
        forecast,
        replay,
        report,
        survey,
        train,
        verify,
    )
else:

    def __getattr__(name: str) -> object:
        """Imports on first use, so that `import passby` and `passby --help` need no NumPy."""
        if name == "__version__":
            from importlib.metadata import version

            return version("passby")
        if name in __all__:
            from passby import api

            return getattr(api, name)
        raise AttributeError(f"module 'passby' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*globals(), *__all__, "__version__"]
