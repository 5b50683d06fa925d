from pathlib import Path
from typing import Any

import click

from passby.cli.options import PATH, POSITIVE, option


@click.command()
@click.argument("site_file", metavar="[SITE.toml", type=PATH, required=False)
@click.argument("node_id", metavar="NODE_ID]", required=False)
@click.option("--out", type=PATH, required=True, help="The folder for the recordings.")
@click.option("--device", help="With no site file: the audio input.  [default: the system's]")
@option("--duration", POSITIVE, None, "Seconds to record.")
@option("--file-minutes", click.FloatRange(0.01), 10, "The length of each file.")
@option("--quota-mb", click.IntRange(1), 2000, "Above this, the oldest recordings are deleted.")
def command(
    site_file: Path | None, node_id: str | None, out: Path, device: str | None, **limits: Any
) -> None:
    """Save sensors as WAV files, until Ctrl-C or --duration.

    A roadside microphone also records speech. No other command saves sound.

    \b
    Examples:
      passby record site.toml n1 --out sound --duration 600
      passby record --device "USB Audio" --out sound
      passby replay sound
    """
    if bool(site_file) != bool(node_id) or (site_file and device):
        raise click.UsageError("Give either SITE.toml and NODE_ID, or --device.")

    from edge_node.capture.audio import AudioInput
    from edge_node.capture.capture import sources_for
    from passby.offline.recording import record
    from roadside.site import load_site
    from roadside.system.service import become_service

    sensors = load_site(site_file).node(node_id).sensors if site_file and node_id else None
    sources = [AudioInput(device, {"microphone": 1})] if sensors is None else sources_for(sensors)
    recorder = record(sources, out, become_service(), **limits)
    deleted = (
        f"; the {recorder.deleted} oldest were deleted (--quota-mb)" if recorder.deleted else ""
    )
    click.echo(f"Saved {recorder.saved} file(s) in {out}{deleted}.")
