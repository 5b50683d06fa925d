"""A confusion matrix, for people."""

from collections.abc import Mapping

from passby.cli.terminal import print_table


def print_confusion(confusion: Mapping[str, Mapping[str, int]], corner: str) -> None:
    """Every row has the same columns. `corner` says what rows and columns are."""
    print_table(
        (corner, *next(iter(confusion.values()))),
        [(label, *row.values()) for label, row in confusion.items()],
        title="Confusion matrix",
    )
