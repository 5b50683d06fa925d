"""Commands run in the test's own process, which spares each the import of scikit-learn."""

from click.testing import CliRunner

from passby.cli.program import cli


def run(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)
