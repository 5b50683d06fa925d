from pathlib import Path

import click

from passby.cli.options import PATH, POSITIVE, Number, option, pair_option


@click.command()
@click.argument("site_file", metavar="[SITE.toml", type=PATH, required=False)
@click.argument("node_id", metavar="NODE_ID]", required=False)
@click.option("--out", type=PATH, required=True, help="The folder for the recordings.")
@click.option("--device", help="With no site file: the audio input.  [default: the system's]")
@pair_option
@option("--duration", POSITIVE, None, "Seconds to record.")
@option("--file-minutes", Number(0.01), 10, "The length of each file.")
@option("--quota-mb", click.IntRange(1), 2000, "Above this, the oldest recordings are deleted.")
def command(
    site_file: Path | None,
    node_id: str | None,
    out: Path,
    device: str | None,
    pair_m: float | None,
    duration: float | None,
    file_minutes: float,
    quota_mb: int,
) -> None:
    """Save sensors as WAV files, until Ctrl-C or --duration.

    A roadside microphone also records speech. No other command saves sound.

    \b
    Examples:
      passby record site.toml n1 --out sound --duration 600
      passby record --device "USB Audio" --out sound
      passby replay sound
    """
    if bool(site_file) != bool(node_id) or (site_file and (device or pair_m)):
        raise click.UsageError("Give either SITE.toml and NODE_ID, or --device and --pair.")

    import logging

    from edge_node.capture.audio import AudioInput
    from edge_node.capture.capture import sources_for
    from edge_node.capture.session import interactive_events
    from edge_node.capture.source import Lost
    from edge_node.recordings.recorder import Recorder
    from passby.offline.node_replay import given_pair
    from roadside.site import load_site
    from roadside.system.clock import SystemClock
    from roadside.system.service import become_service

    sensors = load_site(site_file).node(node_id).sensors if site_file and node_id else None
    own = AudioInput(device, {"microphone": 1}, pair=given_pair(pair_m, None))
    sources = [own] if sensors is None else sources_for(sensors)
    stop = become_service()
    with Recorder(out, quota_mb * 10**6, file_minutes * 60, SystemClock().boot_epoch_s) as recorder:
        logging.getLogger(__name__).info("Recording into %s. Ctrl-C ends it.", out)
        for event in interactive_events(sources, stop, duration):
            if isinstance(event, Lost):
                recorder.close(event.channel)
            else:
                recorder.write(event)
    deleted = (
        f"; the {recorder.deleted} oldest were deleted (--quota-mb)" if recorder.deleted else ""
    )
    click.echo(f"Saved {recorder.saved} file(s) in {out}{deleted}.")
