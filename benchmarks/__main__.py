"""Run benchmarks, and put their figures into docs/figures."""

import importlib
import os

import click

from benchmarks.pages import PAGE_OF, section, write_section


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(sorted(PAGE_OF)))
@click.option("--write", is_flag=True, help="Replace their sections in docs/figures.")
def main(names: tuple[str, ...], write: bool) -> None:
    """Run the named benchmarks, or all."""
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    for name in names or PAGE_OF:
        module = importlib.import_module(f"benchmarks.figures.{name}")
        text = section(f"python -m benchmarks {name}", module.__doc__ or name, module.measure())
        click.echo(f"{text}\n")
        if write:
            write_section(name, text)


if __name__ == "__main__":
    main()
