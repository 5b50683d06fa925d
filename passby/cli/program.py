"""The `passby` program: finds the command, and turns an error into one line."""

import atexit
import gc
import importlib
import os
import pkgutil
import sqlite3
import sys

import click

from passby.cli import commands
from passby.cli.terminal import print_error
from passby.offline.options import OptionError
from roadside.errors import UserError


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(commands.__path__))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return importlib.import_module(f"{commands.__name__}.{cmd_name}").command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="passby")
def cli() -> None:
    """Count and classify road traffic by ear.

    \b
    Example:
      passby demo
    """


def run() -> None:
    # Our matrices are small: BLAS threads would only waste CPU. Parallel work uses processes.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Or pydantic would look through every installed package at each start.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
    # Imports make many objects and no garbage, and at exit there is no need to look for any.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        sys.exit(cli(prog_name="passby", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(error.exit_code)
    except click.UsageError as error:
        command = error.ctx.command_path if error.ctx else "passby"
        _fail(f"{error.format_message()} See `{command} --help`.", error.exit_code)
    except UserError as error:
        _fail(error, 2 if isinstance(error, OptionError) else 1)
    except OSError as error:
        _fail(UserError.from_os_error(error))
    except sqlite3.DatabaseError as error:
        from roadside.storage.database import explain

        _fail(explain("the database", error))
    except click.Abort:
        sys.exit(130)


def _fail(message: object, exit_code: int = 1) -> None:
    print_error(message)
    sys.exit(exit_code)
