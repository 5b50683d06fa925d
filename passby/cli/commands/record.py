from pathlib import Path

import click

from passby.cli.options import PATH


@click.command()
@click.argument("site_file", metavar="[SITE.toml", type=PATH, required=False)
@click.argument("node_id", metavar="NODE_ID]", required=False)
@click.option("--out", type=PATH, required=True, help="The folder for the recordings.")
@click.option("--device", help="With no site file: the audio input.  [default: the system's]")
@click.option("--duration", type=click.FloatRange(0, min_open=True), help="Seconds to record.")
@click.option(
    "--file-minutes",
    type=click.FloatRange(0.01),
    default=10,
    show_default=True,
    help="The length of each file.",
)
@click.option(
    "--quota-mb",
    type=click.IntRange(1),
    default=2000,
    show_default=True,
    help="Past this, the folder's oldest recordings are deleted.",
)
def command(
    site_file: Path | None,
    node_id: str | None,
    out: Path,
    device: str | None,
    duration: float | None,
    file_minutes: float,
    quota_mb: int,
) -> None:
    """Save sensors as WAV files, until Ctrl-C or --duration.

    A roadside microphone hears people, and no other command keeps its sound.

    \b
    Examples:
      passby record site.toml n1 --out takes --duration 600
      passby record --device "USB Audio" --out takes
      passby replay takes
    """
    if bool(site_file) != bool(node_id) or (site_file and device):
        raise click.UsageError("Give either SITE.toml and NODE_ID, or --device.")

    from edge_node.capture.audio import AudioInput
    from edge_node.capture.capture import sources_for
    from edge_node.capture.clock import SystemClock
    from edge_node.capture.session import interactive_events
    from edge_node.capture.source import Lost, Source
    from edge_node.recordings.recorder import Recorder
    from roadside.site import load_site
    from roadside.system.service import become_service

    sources: list[Source] = [AudioInput(device, {"microphone": 1})]
    if site_file and node_id:
        sources = sources_for(load_site(site_file).node(node_id).sensors)
    stop = become_service()
    with Recorder(out, quota_mb * 10**6, file_minutes * 60, SystemClock().boot_epoch_s) as recorder:
        click.echo(f"Recording into {out}. Ctrl-C ends it.", err=True)
        for event in interactive_events(sources, stop, duration):
            if isinstance(event, Lost):
                recorder.close(event.channel)
            else:
                recorder.write(event)
    deleted = f"; the {recorder.deleted} oldest gave way to the quota" if recorder.deleted else ""
    click.echo(f"Saved {recorder.saved} file(s) in {out}{deleted}.")
