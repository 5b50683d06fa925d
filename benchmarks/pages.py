"""The pages of docs/figures: which benchmark goes where, and how a section is written."""

import re
from collections.abc import Iterable
from dataclasses import astuple

from testkit.harness import ROOT, Figure

# Pages and their sections, in order. Those with real data come first.
PAGES = {
    "counting": ("road", "estimates", "queues", "weather", "detection", "survey"),
    "pair": ("pair", "pair_cost"),
    "classes": (
        "classification",
        "few_clips",
        "untaught",
        "untaught_cues",
        "starter",
        "taught_site",
        "teaching",
    ),
    "forecasts": ("forecast",),
    "congestion": ("congestion", "congestion_weather", "congestion_turned"),
    "tracks": ("tracks", "tracks_split", "alerts", "alerts_live", "alerts_oncoming"),
    "reports": ("reports", "tables", "web"),
    "speed": ("commands", "python_api", "site_check", "replay", "card", "many_clips"),
    "simulator": ("simulator",),
    "fusion": (
        *("fusion_layouts", "fusion_traffic", "fusion_motorway", "commissioning"),
        *("fusion_limits", "fusion_classes", "fusion_hub", "fusion_ablation"),
    ),
    "operation": (
        *("services", "capture", "node_day", "teaching_cost"),
        *("delivery", "uplink", "capacity"),
    ),
    "centre": ("centre_faults", "centre_scale"),
}
PAGE_OF = {name: page for page, names in PAGES.items() for name in names}
_DATA_ORDER = "real", "assembled", "simulated", "emulated"


def section(command: str, docstring: str, figures: Iterable[Figure]) -> str:
    title, _, method = docstring.strip().partition("\n\n")
    ordered = sorted(figures, key=lambda figure: _DATA_ORDER.index(figure.data))
    return "\n".join(
        [
            f"## {title}\n\n{method}\n\n`{command}`\n",
            "| Figure | Data | Measured | Target | Baseline |\n|---|---|---|---|---|",
            *(f"| {' | '.join(astuple(figure))} |" for figure in ordered),
        ]
    )


def write_section(name: str, text: str) -> None:
    """Keep the page's heading and its other sections."""
    page = PAGE_OF[name]
    path = ROOT / "docs" / "figures" / f"{page}.md"
    head, *pieces = re.split(r"^<!-- (\w+) -->\n", path.read_text(), flags=re.MULTILINE)
    sections = dict(zip(pieces[::2], pieces[1::2], strict=True)) | {name: text}
    body = [f"<!-- {key} -->\n{sections[key].strip()}" for key in PAGES[page] if key in sections]
    path.write_text("\n\n".join([head.strip(), *body]) + "\n")
