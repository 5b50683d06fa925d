"""A report as one HTML page, with no script and nothing to fetch."""

from pathlib import Path

import jinja2

from central_hub.counts.bin_table import FREE_HEADWAY_S, WHOLE
from central_hub.reports import plots, wording
from central_hub.reports.report import Report
from central_hub.reports.volumes import USABLE


def as_html(report: Report) -> str:
    source = Path(__file__).with_name("page.html").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    directions, by_time = wording.listings(report)
    return template.render(
        name=report.name,
        notes=report.traffic.notes,
        period=wording.period_of(report),
        headlines=wording.headlines(report),
        over_time=plots.over_time(report),
        profile=plots.daily_profile(report),
        speeds=plots.speeds(report),
        classes=sorted(report.road.classes.items(), key=lambda item: -item[1]),
        total=report.road.count,
        directions=directions,
        by_time=by_time,
        whole=f"{WHOLE:.0%}",
        usable=f"{USABLE:.0%}",
        free_headway_s=f"{FREE_HEADWAY_S:g}",
    )
