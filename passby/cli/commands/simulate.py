from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from passby.cli.options import PATH, json_option
from passby.cli.terminal import print_json, progress_bar


class _Number(click.FloatRange):
    name = "number"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        number = super().convert(value, param, ctx)
        if number != number:  # NaN lies within any range
            self.fail("it is not a number.", param, ctx)
        return number


_Decorator = Callable[[Callable[..., None]], Callable[..., None]]
_FLOW, _SHARE, _SPEED = _Number(0, 7200), _Number(0, 1), _Number(10, 130)
_LONGEST_MINUTES = 720  # a two-channel WAV file reaches its limit of 4 GiB in 15 hours
_OFFSET = _Number(0, _LONGEST_MINUTES * 60)


def _number(name: str, kind: click.IntRange | _Number, default: float, text: str) -> _Decorator:
    return click.option(name, type=kind, default=default, show_default=bool(default), help=text)


@click.command()
@click.argument("folder", metavar="DIR", type=PATH)
@_number("--minutes", _Number(0.05, _LONGEST_MINUTES), 10, "Length of the recordings.")
@_number("--flow", _FLOW, 500, "Vehicles an hour, going forward.")
@_number("--seed", click.IntRange(min=0), 0, "Changes the traffic, never the site.")
@_number("--backward-flow", _FLOW, 0, "Vehicles an hour the other way.")
@click.option(
    "--speeds",
    "speeds_kmh",
    type=(_SPEED, _SPEED),
    default=(35, 70),
    metavar="LOW HIGH",
    show_default=True,
    help="In km/h, from 10 to 130.",
)
@_number("--headway-s", _Number(0.5, 60), 2, "The least time between vehicles in a lane.")
@_number("--platoon-share", _Number(0, 0.95), 0, "Vehicles that follow closely.")
@click.option("--overtaking", is_flag=True, help="Fast vehicles pass slow ones.")
@_number("--acceleration-m-s2", _Number(0, 5), 0, "The most that vehicles brake or speed up.")
@click.option("--queue-s", type=(_OFFSET, _OFFSET), metavar="FROM TO", help="When traffic crawls.")
@_number("--wrong-way-share", _SHARE, 0, "Vehicles that drive against a one-way flow.")
@_number("--stopping-share", _SHARE, 0, "Vehicles that stop between nodes.")
@_number("--hard-braking-share", _SHARE, 0, "Vehicles that brake hard between nodes.")
@_number("--far-flow", _FLOW, 0, "Vehicles an hour on another carriageway, not in the truth.")
@_number("--far-separation-m", _Number(1, 200), 20, "How much further off that is.")
@_number("--disturbances-per-hour", _FLOW, 0, "Sounds that do not travel.")
@_number("--nodes", click.IntRange(1, 64), 8, "Nodes on alternating sides, named n1, n2, ...")
@_number("--spacing-m", _Number(1, 75), 15, "The distance between them.")
@click.option("--facing", is_flag=True, help="Stand the nodes in pairs across the road.")
@click.option(
    "--at",
    "positions_m",
    type=_Number(-2500, 2500),
    multiple=True,
    metavar="METRES",
    help="Place each node yourself. Repeat it.",
)
@click.option("--deaf", multiple=True, metavar="NODE", help="A node that hears only noise.")
@click.option(
    "--clock-offset",
    "clock_offsets",
    type=(str, _Number(-600, 600)),
    multiple=True,
    metavar="NODE SECONDS",
    help="A node whose clock is ahead.",
)
@click.option(
    "--gain-change",
    "gain_changes",
    type=(str, _OFFSET, _Number(-120, 60)),
    multiple=True,
    metavar="NODE SECONDS DB",
    help="A node whose gain steps at that time.",
)
@click.option("--voices", type=PATH, metavar="CLIPS", help="Voice vehicles with these real passes.")
@json_option
def command(
    folder: Path,
    minutes: float,
    seed: int,
    nodes: int,
    spacing_m: float,
    facing: bool,
    positions_m: tuple[float, ...],
    deaf: tuple[str, ...],
    clock_offsets: tuple[tuple[str, float], ...],
    gain_changes: tuple[tuple[str, float, float], ...],
    voices: Path | None,
    as_json: bool,
    **traffic: Any,
) -> None:
    """Simulate traffic: write a site file, recordings and truth.csv.

    \b
    Example:
      passby simulate ramp --minutes 10 --flow 500 --seed 1
      passby replay ramp/site.toml
    """
    from passby.simulator import Simulation, Traffic, row_of_posts
    from passby.simulator.physical import PhysicalVoice
    from passby.simulator.recorded import RecordedVoice
    from passby.simulator.road import posts_at, with_fault
    from passby.simulator.writing import write_simulation

    posts = posts_at(positions_m) if positions_m else row_of_posts(nodes, spacing_m, facing=facing)
    for node_id in deaf:
        posts = with_fault(posts, node_id, deaf=True)
    for node_id, offset_s in clock_offsets:
        posts = with_fault(posts, node_id, clock_offset_s=offset_s)
    for node_id, at_s, change_db in gain_changes:
        posts = with_fault(posts, node_id, gain_change_s=at_s, gain_change_db=change_db)
    voice = RecordedVoice.of_clips(voices) if voices else PhysicalVoice()
    simulation = Simulation(minutes * 60, seed, Traffic(**traffic), posts, voice)
    with progress_bar("Simulating") as feedback:
        site_file = write_simulation(simulation, folder, feedback.progress)
    vehicles = len(simulation.truth)
    if as_json:
        print_json({"site": str(site_file), "nodes": len(posts), "vehicles": vehicles})
    else:
        click.echo(f"Wrote {site_file}: {vehicles} vehicles pass {len(posts)} node(s).")
