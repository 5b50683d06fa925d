"""Run benchmarks, and put their figures into docs/figures.md."""

import importlib
import os
import pkgutil
import re
from dataclasses import astuple

import click

from benchmarks import figures
from testkit.harness import ROOT

NAMES = sorted(module.name for module in pkgutil.iter_modules(figures.__path__))
PAGE = ROOT / "docs" / "figures.md"


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(NAMES))
@click.option("--write", is_flag=True, help="Replace their sections of docs/figures.md.")
def main(names: tuple[str, ...], write: bool) -> None:
    """Run the named benchmarks, or all."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for name in names or NAMES:
        section = _measure(name)
        if write:
            _replace(name, section)


def _measure(name: str) -> str:
    module = importlib.import_module(f"{figures.__name__}.{name}")
    title, _, method = (module.__doc__ or name).strip().partition("\n\n")
    lines = [
        f"## {title.rstrip('.')}\n\n{method}\n\n`python -m benchmarks {name}`\n",
        "| Figure | Data | Measured | Target | Baseline |\n|---|---|---|---|---|",
    ]
    click.echo("\n".join(lines))
    for figure in module.measure():
        lines.append(f"| {' | '.join(astuple(figure))} |")
        click.echo(lines[-1])
    return "\n".join(lines)


def _replace(name: str, section: str) -> None:
    head, *pieces = re.split(r"^<!-- (\w+) -->\n", PAGE.read_text(), flags=re.MULTILINE)
    sections = dict(zip(pieces[::2], pieces[1::2], strict=True)) | {name: section}
    body = [f"<!-- {key} -->\n{sections[key].strip()}" for key in NAMES if key in sections]
    PAGE.write_text("\n\n".join([head.strip(), *body]) + "\n")


if __name__ == "__main__":
    main()
