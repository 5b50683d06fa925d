"""A verification, for people."""

import click

from central_hub.verification import listings
from central_hub.verification.results import Verification
from passby.cli.report_output import print_listing
from passby.cli.terminal import print_sentences


def print_verification(result: Verification) -> None:
    """The checks come last, where they stay in view."""
    for listing in listings.bins(result), *listings.details(result):
        print_listing(listing)
    print_sentences("Notes", listings.sentences(result))
    click.echo(
        f"{listings.period_of(result)}.\n"
        f"{result.tallied} vehicles tallied, {result.counted} counted. Intervals are 95%.\n"
    )
    print_listing(listings.checks(result))
    click.secho("PASS" if result.passed else "FAIL", bold=True)
