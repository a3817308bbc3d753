"""The flags of the commands that run, check and back up an installation."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Exit, Option

from refdesk.cli.options import Config, Json, installation

commands = typer.Typer()
Monitoring = Annotated[
    str | None, Option(metavar="[HOST:]PORT", help="Serve health and metrics here, whatever the settings say.")
]


@commands.command()
def doctor(as_json: Json = False, config: Config = None) -> None:
    """Check the settings, servers, workers, models, sources and credentials, and name each remedy."""
    from refdesk.doctor.run import doctor

    raise Exit(doctor(installation(config), as_json=as_json))


@commands.command()
def backup(
    file: Annotated[str, Argument(metavar="FILE", help="A new file; - is standard output.")], config: Config = None
) -> None:
    """Write the whole database to a file, with pg_dump. Refdesk may be running."""
    from refdesk.commands.backup import backup

    backup(installation(config), file)


@commands.command()
def restore(
    file: Annotated[str, Argument(metavar="FILE", help="A backup; - is standard input.")],
    replace: Annotated[bool, Option("--replace", help="Delete what the database holds now.")] = False,
    config: Config = None,
) -> None:
    """Load a backup into an empty database, all or nothing."""
    from refdesk.commands.backup import restore

    restore(installation(config), file, replace=replace)


@commands.command()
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
        manifest.slack(installation(config), name, url, output, follow_ups=follow_ups)
    else:
        manifest.teams(installation(config), name, app_id, url, output)


@commands.command()
def up(
    detach: Annotated[bool, Option("--detach", "-d", help="Run in the background.")] = False,
    config: Config = None,
) -> None:
    """Run the bot, the workers, the scheduler and, with api.enabled, the API on this machine."""
    from refdesk.commands import roles

    (roles.up_in_background if detach else roles.up)(installation(config))


@commands.command()
def down(config: Config = None) -> None:
    """Stop what `up` started, and the local PostgreSQL and Redis."""
    from refdesk.commands import roles

    roles.down(installation(config))


@commands.command(rich_help_panel="One role, for containers")
def bot(
    host: Annotated[str | None, Option(help="Where to listen, in place of slack.host and teams.host.")] = None,
    monitoring: Monitoring = None,
    config: Config = None,
) -> None:
    """Answer questions from Slack and Teams."""
    from refdesk.commands import roles

    roles.bot(installation(config), host, monitoring)


@commands.command(rich_help_panel="One role, for containers")
def api(
    host: Annotated[str | None, Option(help="Where to listen, in place of api.host.")] = None,
    port: Annotated[int | None, Option(min=1, max=65535, help="The port, in place of api.port.")] = None,
    monitoring: Monitoring = None,
    config: Config = None,
) -> None:
    """Serve the HTTP API and MCP."""
    from refdesk.commands import roles

    roles.api(installation(config), host, port, monitoring)


@commands.command(rich_help_panel="One role, for containers")
def worker(
    child: Annotated[Literal["listing", "indexing"] | None, Option(hidden=True)] = None,
    plain: Annotated[bool, Option(hidden=True)] = False,
    monitoring: Monitoring = None,
    config: Config = None,
) -> None:
    """List, index and embed."""
    if child:
        from refdesk.commands.child_worker import child_worker

        child_worker(installation(config), child, plain=plain)
    else:
        from refdesk.commands import roles

        roles.worker(installation(config), monitoring)


@commands.command(rich_help_panel="One role, for containers")
def scheduler(monitoring: Monitoring = None, config: Config = None) -> None:
    """Turn schedules and requests into tasks for the workers."""
    from refdesk.commands import roles

    roles.scheduler(installation(config), monitoring)
