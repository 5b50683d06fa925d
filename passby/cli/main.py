"""Where the `passby` program starts. It imports the rest only once signals are handled."""

from roadside.system.stopping import run_stoppable


def main() -> None:
    run_stoppable(_run)


def _run() -> None:
    from passby.cli.program import run

    run()
