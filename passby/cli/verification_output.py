"""A verification, for people."""

import click

from central_hub.teaching.matching import LONGEST_LAG_S
from central_hub.teaching.verification import Check, Estimate, Verification
from passby.cli.terminal import print_confusion, print_table


def print_verification(result: Verification) -> None:
    left_out = f" {result.left_out} taps are left out: used in training, or tallied twice."
    click.echo(
        f"{result.tallied} vehicles tallied, {result.counted} counted."
        f"{left_out if result.left_out else ''} Intervals are 95%.\n"
    )
    rows = (
        (label, row.tallied, row.counted, _interval(row.count_error, "+"), _interval(row.recall))
        for label, row in result.classes.items()
    )
    print_table(("class", "tallied", "counted", "count error", "found with right class"), rows)
    click.echo()
    print_confusion(result.confusion, "tallied \\ counted")
    click.echo()
    print_table(("check", "measured", "tolerance", "result"), map(_check_row, result.checks))
    if not any(check.estimate.value for check in result.checks if check.name == "found"):
        click.echo(
            "\nThe tally matches no counted vehicle. If the site was counting, check the tally's"
            f" date and time zone: times must be right to {LONGEST_LAG_S:g} s."
        )
    click.secho("\nPASS" if result.passed else "\nFAIL", bold=True)


def _check_row(check: Check) -> tuple[str | None, ...]:
    signed = check.name == "count_error"
    return (
        check.name.replace("_", " "),
        _interval(check.estimate, "+" if signed else ""),
        f"{'within' if signed else 'at least'} {100 * check.tolerance:g}%",
        ("pass" if check.passed else "fail") + ("" if check.certain else "; tally more to be sure"),
    )


def _interval(estimate: Estimate | None, sign: str = "") -> str | None:
    if estimate is None:
        return None
    return f"{estimate.value:{sign}.1%} ({estimate.low:{sign}.1%} to {estimate.high:{sign}.1%})"
