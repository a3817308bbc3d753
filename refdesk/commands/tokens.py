"""`refdesk token`: making, listing and revoking personal tokens."""

from dataclasses import replace
from datetime import timedelta
from typing import Any

from pydantic import TypeAdapter
from rich.text import Text

from core.access.audience import Account
from core.db.database import Database
from core.errors import RefdeskError, UsageError
from core.gate.readers import addresses_of, identify, is_in_pilot
from core.language.text import one_line
from core.settings.schema import Settings
from core.settings.values import Interval
from core.tokens import store
from core.tokens.store import Token
from core.tokens.wording import expiry_of, life_of
from refdesk.cli.addresses import address_in
from refdesk.cli.operator import operator_entry
from refdesk.cli.terminal import err, print_json, say, warn
from refdesk.runtime.installation import Installation

_MAX_NAME = 200


def add(
    installation: Installation, person: str, name: str, expires_in: str | None, *, guest: bool, as_json: bool
) -> None:
    """Make a token. Only its secret goes to standard output, so that a script can take it."""
    account, settings = Account(address_in(person, "--for: "), guest), installation.settings()
    if len(name := one_line(name)) > _MAX_NAME:
        raise UsageError(f"--name may have up to {_MAX_NAME} characters.")
    lifetime = settings.api.token_lifetime if expires_in is None else _lifetime_in(expires_in)
    with installation.database() as database:
        token, secret = store.add(database, operator_entry("token add"), account, lifetime, name)
        if as_json:
            print_json({"id": token.id, "token": secret})
        else:
            print(secret, flush=True)
            say(f"That is token {token.id}, for {token.person}. It {expiry_of(token)}.", console=err)
            say("It is not shown again. Whoever has it reads all that this person may.", "dim", console=err)
        _warn_of_standing(database, settings, account)


def list_all(installation: Installation, person: str | None, *, as_json: bool) -> None:
    """Print every token, or those of one person under any of their addresses."""
    address = None if person is None else address_in(person, "--for: ")
    with installation.database() as database:
        with database.snapshot() as connection:
            addresses = addresses_of(connection, [address]) if address else None
        tokens = store.tokens_of(database, addresses)
    if as_json:
        print_json(list(map(_to_json, tokens)))
        return
    for token in tokens:
        about = f"{' as a guest' if token.guest else ''}{f' ({token.name})' if token.name else ''}"
        say(Text.assemble((f"{token.id}. ", "cyan"), (token.person, "bold"), about, (f": {life_of(token)}", "dim")))
    if not tokens:
        say("There are no tokens. `refdesk token add --for EMAIL` makes one.")


def remove(installation: Installation, id: int, *, as_json: bool) -> None:
    """Revoke a token, and print whose it was."""
    with installation.database() as database:
        if not (token := store.remove(database, operator_entry("token remove"), id, None)):
            raise RefdeskError(f"There is no token {id}. `refdesk token list` shows them all.")
    if as_json:
        print_json(_to_json(token))
    else:
        say(f"Revoked token {id} of {token.person}.")


def _lifetime_in(text: str) -> timedelta | None:
    if text.strip().lower() == "never":
        return None
    try:
        return TypeAdapter[timedelta](Interval).validate_python(text)
    except ValueError:
        raise UsageError(f'--expires-in: "{text}" is not a time such as 12h, 30d or never.') from None


def _warn_of_standing(database: Database, settings: Settings, account: Account) -> None:
    """Warn if the person reads less than an employee, which may be a slip in the address."""
    with database.snapshot() as connection:
        [reader] = identify(connection, settings, [replace(account, guest=False)])
    if reader.standing == "barred":
        warn(f"The token reads nothing for now, because {reader.reason}.")
    elif not is_in_pilot(settings, account, reader):
        warn("The token reads nothing for now, because the person is not in chat.pilot.")
    elif reader.standing == "guest" and not account.guest:
        warn(f"The token reads only what is granted to this person or their groups, because {reader.reason}.")


def _to_json(token: Token) -> dict[str, Any]:
    return {
        "id": token.id,
        "for": token.person,
        "guest": token.guest,
        "name": token.name,
        "via": token.platform or "command line",
        "created": token.created,
        "expires": token.expires,
        "last_used": token.last_used,
    }
