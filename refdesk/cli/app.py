"""The entry point of the `refdesk` command. Each command imports its code when it runs, so `--help` is quick."""

import logging
import os
import sys
from importlib.metadata import version
from typing import Annotated

import typer
from typer import Exit, Option

from core.errors import RefdeskError, UsageError
from core.logs import is_logging, log_plainly
from core.tuning import tune_process
from refdesk.cli import operations, oversight, questions, sources, tokens, verified
from refdesk.cli.options import Config

# Typer's rich help writes "<bool>" after each switch, as if it took a value.
app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False, rich_markup_mode=None)
for group in (sources, questions, verified, oversight, tokens, operations):
    app.add_typer(group.commands)


def _print_version(asked: bool) -> None:
    """Print the version and exit, if `--version` was given."""
    if asked:
        print(version("refdesk"))
        raise Exit


@app.callback()
def refdesk(
    config: Config = None,
    _: Annotated[bool, Option("--version", callback=_print_version, is_eager=True, help="Print the version.")] = False,
) -> None:
    """Answers from your company's documents, with sources, for those who may read them."""
    if config:
        os.environ["REFDESK_CONFIG"] = str(config)


def main() -> None:
    """Run the command, and turn an expected error into a message and an exit code: 2 for wrong usage, else 1."""
    tune_process()
    log_plainly()
    for package in ("bot", "core", "ingest", "refdesk"):
        logging.getLogger(package).setLevel(logging.INFO)
    # The pool would repeat every failed attempt to connect; the command reports the outcome once.
    logging.getLogger("psycopg").setLevel(logging.CRITICAL)
    # In a burst, the webhook's server would warn of each request that waits a moment.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
    try:
        app(prog_name="refdesk")
    except Exception as error:
        import psycopg

        from core.db.database import unreachable
        from refdesk.cli.terminal import complain

        if not isinstance(error, RefdeskError | psycopg.OperationalError | OSError):
            raise
        report = logging.getLogger(__name__).error if is_logging() else complain
        report(str(unreachable(error) if isinstance(error, psycopg.Error) else error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
