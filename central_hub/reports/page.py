"""A report as one HTML page, with no script and nothing to fetch."""

from functools import cache
from pathlib import Path

import jinja2

from central_hub.reports import listings, method, plots, summary
from central_hub.reports.cells import Listing, heading_of, text_of
from central_hub.reports.report import Report

_ROWS_ON_PAGE = 48  # what fits a sheet of Letter paper


def render(template: Path, **values: object) -> str:
    """The template extends layout.html, which has the styles, plots and tables."""
    page = _templates(template.parent).get_template(template.name)
    return page.render(heading_of=heading_of, text_of=text_of, **values)


@cache
def _templates(folder: Path) -> jinja2.Environment:
    """Compiling them takes longer than the rest of a week's report."""
    loader = jinja2.FileSystemLoader([folder, Path(__file__).parent])
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)


def as_html(report: Report) -> str:
    tables = {
        subject: [part for listing in own for part in in_parts(listing)]
        for subject, own in listings.for_reading(report).items()
    }
    return render(
        Path(__file__).with_name("page.html"),
        title=report.title,
        place=report.study.place,
        period=summary.period_of(report),
        headlines=summary.headlines(report),
        over_time=plots.over_time(report),
        profile=plots.daily_profile(report),
        speeds=plots.speeds(report),
        classes=sorted(report.road.classes.items(), key=lambda item: -item[1]),
        total=report.road.count,
        tables=tables,
        method_title=method.TITLE,
        sentences=[*method.notes(report), *method.rules(report)],
    )


def in_parts(listing: Listing) -> list[Listing]:
    """A long table is printed as several, each with its heading, so that no page cuts one."""
    firsts = range(0, len(listing.rows), _ROWS_ON_PAGE)
    if len(firsts) == 1:
        return [listing]
    return [
        listing._replace(
            title=f"{listing.title}, part {number} of {len(firsts)}",
            rows=listing.rows[first : first + _ROWS_ON_PAGE],
        )
        for number, first in enumerate(firsts, 1)
    ]
