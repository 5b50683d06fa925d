from pathlib import Path

import click

from passby.cli.options import PATH, channel_options, model_option
from passby.cli.terminal import progress_bar


@click.command()
@click.argument("recording", type=PATH)
@click.option("--out", type=PATH, help="The tally.  [default: NAME-tally.csv, by the recording]")
@click.option("--classes", metavar="A,B,...", help="For the keys 1 to 9.  [default: the model's]")
@channel_options
@model_option
@click.option("--port", type=click.IntRange(0, 65535), help="[default: 8472, or a free one]")
@click.option("--no-browser", is_flag=True, help="Only print the page's address.")
def command(
    recording: Path,
    out: Path | None,
    classes: str | None,
    channel: int | None,
    geophone_channel: int | None,
    model: Path | None,
    port: int | None,
    no_browser: bool,
) -> None:
    """Listen to a recording's passes in a browser, and label them.

    Each answer is saved at once, in a tally for `passby train` and `passby verify`. Run it again
    to go on. Only this machine can open the page.

    \b
    Example:
      passby review street.wav --classes car,motorcycle,bus,truck
    """
    import sys
    import webbrowser
    from contextlib import ExitStack

    from passby.review.session import reviewing
    from roadside.system.stopping import stop_event

    names = [name.strip() for name in classes.split(",")] if classes is not None else []
    options = out, names, channel, geophone_channel, model, port
    with ExitStack() as stack:
        with progress_bar("Listening") as feedback:
            review = stack.enter_context(reviewing(recording, *options, feedback))
        stop = stop_event()
        click.echo(f"Review {review.passes:,} passes at {review.url}  Ctrl-C stops.")
        if sys.stdout.isatty() and not no_browser:
            webbrowser.open(review.url)
        stop.wait()
    click.echo(f"{len(review.tally.answers):,} answers are in {review.tally.path}")
