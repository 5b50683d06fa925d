from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from passby.cli.options import PATH, Decorator, Number, json_option, option
from passby.cli.terminal import print_json, progress_bar
from passby.offline.options import OptionError

_FLOW, _SHARE, _SPEED = Number(0, 7200), Number(0, 1), Number(10, 130)
_LONGEST_MINUTES = 720  # a two-channel WAV file reaches its limit of 4 GiB in 15 hours
_LISTED_MINUTES = 60  # a list may span weeks, and an hour of eight nodes is already 2.3 GB
_OFFSET = Number(0, _LONGEST_MINUTES * 60)


def _repeated(names: str, kind: Any, metavar: str, text: str) -> Decorator:
    return option(names, kind, (), f"{text} Can be repeated.", multiple=True, metavar=metavar)


def _given(name: str) -> bool:
    return click.get_current_context().get_parameter_source(name) is not ParameterSource.DEFAULT


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@option("--minutes", Number(0.05, _LONGEST_MINUTES), 10, "Length of the recordings.")
@click.option(
    "--arrivals",
    type=PATH,
    metavar="FILE",
    help="Take times, directions, classes and speeds from this list of vehicles. "
    f"Without --minutes, all of it is used, up to {_LISTED_MINUTES} minutes.",
)
@option("--flow", _FLOW, 500, "Vehicles an hour, going forward.")
@option("--seed", click.IntRange(min=0), 0, "Changes the traffic, never the site.")
@option("--backward-flow", _FLOW, 0, "Vehicles an hour the other way.")
@option("--speeds speeds_kmh", (_SPEED, _SPEED), (35, 70), "10 to 130 km/h.", metavar="LOW HIGH")
@option("--headway-s", Number(0.5, 60), 2, "The shortest time between vehicles in a lane.")
@option("--platoon-share", Number(0, 0.95), 0, "Vehicles that follow closely.")
@click.option("--overtaking", is_flag=True, help="Fast vehicles pass slow ones.")
@option("--acceleration-m-s2", Number(0, 5), 0, "The most that vehicles brake or speed up.")
@click.option(
    "--queue-s", type=(_OFFSET, _OFFSET), metavar="FROM TO", help="When there is a queue."
)
@option("--wrong-way-share", _SHARE, 0, "Vehicles that drive against a one-way flow.")
@option("--stopping-share", _SHARE, 0, "Vehicles that stop between nodes.")
@option("--hard-braking-share", _SHARE, 0, "Vehicles that brake hard between nodes.")
@option("--far-flow", _FLOW, 0, "Vehicles an hour on another carriageway, not in the truth.")
@option("--far-separation-m", Number(1, 200), 20, "How much further away that is.")
@option("--disturbances-per-hour", _FLOW, 0, "Noises from a fixed place.")
@option("--nodes", click.IntRange(1, 64), 8, "Nodes on alternating sides, named n1, n2, ...")
@option("--spacing-m", Number(1, 75), 15, "The distance between them.")
@click.option("--facing", is_flag=True, help="Place the nodes in pairs across the road.")
@_repeated("--at positions_m", Number(-2500, 2500), "METRES", "The position of one node.")
@_repeated("--deaf", str, "NODE", "A node that hears only noise.")
@_repeated("--clock-offset", (str, Number(-600, 600)), "NODE SECONDS", "A clock that is ahead.")
@_repeated("--gain-change", (str, _OFFSET, Number(-120, 60)), "NODE SECONDS DB", "A step in gain.")
@click.option("--voices", type=PATH, metavar="CLIPS", help="Use these real clips as the sound.")
@click.option(
    "--pair", "pair_m", type=Number(0.1, 1), metavar="SPACING_M", help="Two microphones a node."
)
@json_option
def command(
    folder: Path,
    minutes: float,
    arrivals: Path | None,
    seed: int,
    nodes: int,
    spacing_m: float,
    facing: bool,
    positions_m: tuple[float, ...],
    deaf: tuple[str, ...],
    clock_offset: tuple[tuple[str, float], ...],
    gain_change: tuple[tuple[str, float, float], ...],
    voices: Path | None,
    pair_m: float | None,
    as_json: bool,
    **traffic: Any,
) -> None:
    """Simulate traffic: write a site file, recordings and truth.csv.

    \b
    Example:
      passby simulate ramp --minutes 10 --flow 500 --seed 1
      passby replay ramp/site.toml
    """
    from passby.simulator import SimulatedPair, Simulation, Traffic, row_of_posts
    from passby.simulator.arrivals import MARGIN_S, read_arrivals
    from passby.simulator.physical import PhysicalVoice
    from passby.simulator.recorded import RecordedVoice
    from passby.simulator.road import nodes_at, with_fault
    from passby.simulator.writing import write_simulation

    if arrivals:
        for name in filter(_given, ("flow", "backward_flow", "headway_s", "platoon_share")):
            cause = "does not apply, as --arrivals gives every vehicle's time"
            raise OptionError(f"--{name.replace('_', '-')}", cause, "Leave out one of the two")
        traffic["arrivals"] = listed = read_arrivals(arrivals)
        if not _given("minutes"):
            minutes = min((listed[-1].offset_s + MARGIN_S) / 60, _LISTED_MINUTES)
    posts = nodes_at(positions_m) if positions_m else row_of_posts(nodes, spacing_m, facing=facing)
    for node_id in deaf:
        posts = with_fault(posts, node_id, deaf=True)
    for node_id, offset_s in clock_offset:
        posts = with_fault(posts, node_id, clock_offset_s=offset_s)
    for node_id, at_s, change_db in gain_change:
        posts = with_fault(posts, node_id, gain_change_s=at_s, gain_change_db=change_db)
    if pair_m and voices:
        raise click.UsageError("--pair needs moving sources, so it cannot use --voices.")
    pair = SimulatedPair(pair_m) if pair_m else None
    voice = RecordedVoice.of_clips(voices) if voices else PhysicalVoice()
    simulation = Simulation(minutes * 60, seed, Traffic(**traffic), posts, voice, pair)
    with progress_bar("Simulating") as feedback:
        site_file = write_simulation(simulation, folder, feedback.progress)
    vehicles = len(simulation.truth)
    if as_json:
        print_json({"site": str(site_file), "nodes": len(posts), "vehicles": vehicles})
    else:
        click.echo(f"Wrote {site_file}: {vehicles} vehicles pass {len(posts)} node(s).")
        if arrivals and (later := len(listed) - vehicles):
            click.echo(f"{later} more vehicles of {arrivals} come after these {minutes:g} minutes.")
