"""What `classify` prints: a label for each clip or still."""

from collections.abc import Mapping, Sequence
from typing import Any

import click

from passby.cli.terminal import print_json, print_table


def print_verdicts(
    rows: Sequence[Mapping[str, Any]], titles: tuple[str, str], listed: int, as_json: bool
) -> None:
    """Then exits with 1, if any of the `listed` files was skipped."""
    if as_json:
        for row in rows:
            print_json(row)
    else:
        cells = [(row["path"], row["label"], _certainty(row)) for row in rows]
        print_table((*titles, "probability"), cells)
    if len(rows) < listed:
        raise click.exceptions.Exit(1)


def _certainty(row: Mapping[str, Any]) -> str | None:
    shares = row["probabilities"]
    return f"{shares[row['label']]:.0%}" if shares else row.get("problem")
