"""Saving a report as files."""

from collections.abc import Iterable, Mapping
from datetime import tzinfo
from pathlib import Path
from typing import TYPE_CHECKING

from passby.offline.options import OptionError
from roadside.errors import UserError

if TYPE_CHECKING:
    from central_hub.counts.traffic import ObservedTraffic
    from central_hub.reports.report import Report

SUFFIXES = {"vehicles": ".csv", "csv": ".csv", "html": ".html", "xlsx": ".xlsx"}
_KNOWN_SUFFIXES = {*SUFFIXES.values(), ".xls", ".ods", ".pdf"}


def check_files(sources: Iterable[Path], files: Mapping[str, Path]) -> None:
    """`files` has a path for some keys of `SUFFIXES`. Call it before work that may take an hour."""
    named: dict[Path, str] = {}
    sources = [source for source in sources if source.exists()]
    for kind, path in files.items():
        if kind not in SUFFIXES:
            raise OptionError(kind, "is not a kind of file", f"Choose from {', '.join(SUFFIXES)}")
        if (earlier := named.setdefault(path.resolve(), kind)) != kind:
            raise UserError(path, f"is named for both --{earlier} and --{kind}", "Name two files")
        if path.exists() and any(map(path.samefile, sources)):
            raise UserError(path, "is the file to report on", "Write to another")
        if path.suffix.lower() in _KNOWN_SUFFIXES - {SUFFIXES[kind]}:
            remedy = f"End its name in {SUFFIXES[kind]}; a workbook comes from --xlsx"
            raise OptionError(path, f"is not the kind of file that --{kind} writes", remedy)


def write_files(report: "Report", files: Mapping[str, Path]) -> None:
    from central_hub.reports.exports import as_file
    from roadside.storage.files import write_atomically

    for kind, path in files.items():
        if kind == "vehicles":
            write_vehicles(path, report.traffic, report.zone)
        else:
            write_atomically(path, as_file(report, kind))


def write_vehicles(path: Path, traffic: "ObservedTraffic", zone: tzinfo) -> None:
    from central_hub.counts.files.writing import vehicle_csv
    from roadside.storage.files import write_atomically

    if traffic.step_s:
        raise UserError(path, "cannot be made from interval counts", "Use --csv for the bins")
    write_atomically(path, b"".join(vehicle_csv([traffic], zone)))
