"""The flags of the commands for personal tokens."""

from typing import Annotated

import typer
from typer import Argument, Option

from refdesk.cli.options import Config, Json, installation

commands = typer.Typer()
token = typer.Typer(no_args_is_help=True, help="Make, list and revoke personal tokens for the API and MCP.")
commands.add_typer(token, name="token")


@token.command()
def add(
    person: Annotated[str, Option("--for", metavar="EMAIL", help="The person whose rights it has.")],
    name: Annotated[str, Option(metavar="TEXT", help="What it is for, as `token list` shows it.")] = "",
    expires_in: Annotated[
        str | None, Option("--expires-in", metavar="TIME", help="Such as 12h, 30d or never. Else api.token_lifetime.")
    ] = None,
    guest: Annotated[bool, Option("--guest", help="The person is a guest, whatever their address.")] = False,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Make a personal token, and show it once."""
    from refdesk.commands.tokens import add

    add(installation(config), person, name, expires_in, guest=guest, as_json=as_json)


@token.command("list")
def list_all(
    person: Annotated[str | None, Option("--for", metavar="EMAIL", help="Only this person's.")] = None,
    as_json: Json = False,
    config: Config = None,
) -> None:
    """List the tokens, with when each was last used and when it expires."""
    from refdesk.commands.tokens import list_all

    list_all(installation(config), person, as_json=as_json)


@token.command()
def remove(
    id: Annotated[int, Argument(metavar="ID", min=1, max=2**31 - 1, help="Its number in `token list`.")],
    as_json: Json = False,
    config: Config = None,
) -> None:
    """Revoke a token at once."""
    from refdesk.commands.tokens import remove

    remove(installation(config), id, as_json=as_json)
