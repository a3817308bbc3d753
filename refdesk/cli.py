"""The commands and their flags. Each imports its code when it runs, so that `--help` is quick."""

import logging
import os
import sys
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Exit, Option

from core.errors import RefdeskError, UsageError

if TYPE_CHECKING:
    from refdesk.installation import Installation

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

Config = Annotated[Path | None, Option(metavar="FILE", help="The settings. Else REFDESK_CONFIG, else ./refdesk.toml.")]
Json = Annotated[bool, Option("--json", help="Print only JSON on standard output.")]
_AS = Option("--as", metavar="EMAIL", help="The person whose rights apply.")
Asker = Annotated[str, _AS]
MaybeAsker = Annotated[str | None, _AS]
Words = Annotated[list[str] | None, Argument(metavar="TEXT", help="The question.")]
Batch = Annotated[str | None, Option(metavar="FILE", help="Read questions as JSON Lines; - is standard input.")]


def _installation(config: Path | None) -> "Installation":
    from refdesk.installation import Installation

    return Installation.find(config)


def _print_version(asked: bool) -> None:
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


@app.command()
def demo() -> None:
    """Sync a fictional company and see people get different answers to one question."""
    from refdesk.demo import demo

    raise Exit(demo())


@app.command()
def init(
    exports: Annotated[
        list[Path] | None, Argument(metavar="[EXPORT]...", help="Zips, folders, and lists of users or groups.")
    ] = None,
    domains: Annotated[
        list[str] | None, Option("--domain", metavar="DOMAIN", help="Where employees have their addresses. Repeatable.")
    ] = None,
    admins: Annotated[
        list[str] | None, Option("--admin", metavar="EMAIL", help="Who may run admin commands in chat. Repeatable.")
    ] = None,
    config: Config = None,
) -> None:
    """Write the settings for these exports, or add them to the settings, and say what is still missing."""
    from refdesk.commands.init import init

    raise Exit(init(_installation(config).config, exports or [], domains or [], admins or []))


@app.command()
def sync(
    sources: Annotated[list[str] | None, Argument(metavar="[SOURCE]...", help="All of them if none is named.")] = None,
    full: Annotated[bool, Option("--full", help="Read every item again, changed or not.")] = False,
    allow_shrink: Annotated[
        bool, Option("--allow-shrink", help="Delete what has vanished, even if that is most of a source.")
    ] = False,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Sync the sources and wait. Starts workers if none runs."""
    from refdesk.commands.sync import sync

    raise Exit(sync(_installation(config), sources or [], full=full, allow_shrink=allow_shrink, as_json=as_json))


@app.command()
def ask(
    words: Words = None,
    asker: MaybeAsker = None,
    others: Annotated[
        list[str] | None, Option("--with", metavar="EMAIL", help="Someone else in the channel. Repeatable.")
    ] = None,
    public: Annotated[bool, Option("--public", help="Ask in a public channel.")] = False,
    batch: Batch = None,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Answer as the bot would: in a direct message, a private channel or a public one."""
    from refdesk.commands.questions import ask

    flags = {"as": asker, "text": " ".join(words) if words else None, "with": others, "public": public}
    raise Exit(ask(_installation(config), flags, batch, as_json=as_json))


@app.command()
def search(
    words: Words = None,
    asker: MaybeAsker = None,
    limit: Annotated[int, Option(metavar="N", min=1, help="How many passages.")] = 10,
    batch: Batch = None,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Show the ranked passages for a question."""
    from refdesk.commands.questions import find

    flags = {"as": asker, "text": " ".join(words) if words else None, "limit": limit}
    raise Exit(find(_installation(config), flags, batch, as_json=as_json))


@app.command()
def chat(asker: Asker, config: Config = None) -> None:
    """Have a conversation in the terminal."""
    from refdesk.commands.questions import chat

    chat(_installation(config), asker)


@app.command()
def docs(
    asker: MaybeAsker = None,
    public: Annotated[bool, Option("--public", help="What every employee may read.")] = False,
    everything: Annotated[bool, Option("--all", help="All that is stored.")] = False,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """List the documents that someone may read."""
    from refdesk.commands.inspection import docs

    docs(_installation(config), asker, public=public, everything=everything, as_json=as_json)


@app.command()
def why(document: Annotated[str, Argument(help="Its id, link or title.")], asker: Asker, config: Config = None) -> None:
    """Explain why someone can or cannot read a document."""
    from refdesk.commands.inspection import why

    why(_installation(config), asker, document)


@app.command()
def status(as_json: Json = False, config: Config = None) -> None:
    """Show each source's last sync, failures, and what keeps people from reading it."""
    from refdesk.commands.inspection import show_status

    show_status(_installation(config), as_json=as_json)


@app.command("eval")
def evaluate(
    path: Annotated[
        Path, Argument(metavar="DIR", help="A set in BEIR's layout, a CSV file of questions, or labelled answers.")
    ],
    without: Annotated[list[str] | None, Option(metavar="STAGE", help="Switch a stage off. Repeatable.")] = None,
    stages: Annotated[bool, Option("--stages", help="Also score with each stage off in turn.")] = False,
    thresholds: Annotated[
        list[float] | None, Option("--threshold", min=0, max=1, help="Also score at this threshold. Repeatable.")
    ] = None,
    search_only: Annotated[bool, Option("--search-only", help="Score no answers.")] = False,
    hide_half: Annotated[bool, Option("--hide-half", help="Hide half of the corpus, to test refusals.")] = False,
    sample: Annotated[int | None, Option(metavar="N", min=1, help="At most so many questions.")] = None,
    where: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="Skip JSON lines with another value. Repeatable.")
    ] = None,
    work: Annotated[Path | None, Option(metavar="DIR", help="Keep the index here for the next run.")] = None,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Score a question set through the real pipeline, in a scratch database."""
    from refdesk.commands.evaluate import Options, evaluate

    options = Options(
        without=without or [],
        stages=stages,
        thresholds=thresholds or [],
        search_only=search_only,
        hide_half=hide_half,
        sample=sample,
        where=where or [],
        work=work,
        as_json=as_json,
    )
    evaluate(_installation(config), path, options)


@app.command()
def manifest(
    platform: Literal["slack", "teams"],
    name: Annotated[str, Option(help="What the bot is called.")] = "Refdesk",
    url: Annotated[
        str | None, Option(help="Slack: your public address, if not Socket Mode. Teams: your company's web page.")
    ] = None,
    follow_ups: Annotated[
        bool, Option("--follow-ups", help="Slack: answer in the bot's threads without a mention.")
    ] = False,
    app_id: Annotated[str | None, Option(metavar="GUID", help="Teams: the bot's id. Else TEAMS_APP_ID.")] = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Where to write it.")] = None,
    config: Config = None,
) -> None:
    """Write the manifest of the Slack app, or the package of the Teams app."""
    from refdesk.commands import manifest

    if platform == "slack":
        manifest.slack(_installation(config), name, url, output, follow_ups=follow_ups)
    else:
        manifest.teams(_installation(config), name, app_id, url, output)


@app.command()
def up(
    detach: Annotated[bool, Option("--detach", "-d", help="Run in the background.")] = False,
    config: Config = None,
) -> None:
    """Run the bot, the workers and the scheduler on this machine."""
    from refdesk.commands import roles

    _log_times()
    (roles.up_in_background if detach else roles.up)(_installation(config))


@app.command()
def down(config: Config = None) -> None:
    """Stop what `up` started, and the local PostgreSQL and Redis."""
    from refdesk.commands import roles

    roles.down(_installation(config))


@app.command(rich_help_panel="One role, for containers")
def bot(config: Config = None) -> None:
    """Answer questions from Slack and Teams."""
    from refdesk.commands import roles

    _log_times()
    roles.bot(_installation(config))


@app.command(rich_help_panel="One role, for containers")
def worker(
    child: Annotated[Literal["listing", "indexing"] | None, Option(hidden=True)] = None, config: Config = None
) -> None:
    """List, index and embed."""
    from refdesk.commands import roles

    _log_times()
    if child:
        roles.child_worker(_installation(config), child)
    else:
        roles.worker(_installation(config))


@app.command(rich_help_panel="One role, for containers")
def scheduler(config: Config = None) -> None:
    """Turn schedules and requests into tasks for the workers."""
    from refdesk.commands import roles

    _log_times()
    roles.scheduler(_installation(config))


def _log_times() -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s", force=True)


def main() -> None:
    logging.basicConfig(format="%(message)s")
    for package in ("bot", "core", "ingest", "refdesk"):
        logging.getLogger(package).setLevel(logging.INFO)
    # The pool would repeat every failed attempt to connect; the command reports the outcome once.
    logging.getLogger("psycopg").setLevel(logging.CRITICAL)
    try:
        app(prog_name="refdesk")
    except Exception as error:
        import psycopg

        from core.database import unreachable
        from refdesk.terminal import complain

        if not isinstance(error, RefdeskError | psycopg.OperationalError | OSError):
            raise
        complain(str(unreachable(error) if isinstance(error, psycopg.Error) else error))
        sys.exit(2 if isinstance(error, UsageError) else 1)
