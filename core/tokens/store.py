"""Making, listing, checking and revoking personal tokens. Only a token's digest is stored."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta

from core.access.audience import Account
from core.audit.log import Entry, Outcome, record_in
from core.db.database import Database
from core.db.queries import Queries
from core.tokens.secret import digest_of, is_secret, new_secret

SQL = Queries("core.tokens", "store")


@dataclass(frozen=True, kw_only=True)
class Token:
    """What is known of a token. It names a person, and carries no rights: those are worked out on each use."""

    id: int
    person: str
    guest: bool
    aliases: list[str]
    name: str
    platform: str | None
    """The chat platform on which its holder asked for it. None if the operator made it."""
    created: datetime
    expires: datetime | None
    last_used: datetime | None

    @property
    def account(self) -> Account:
        return Account(self.person, self.guest, tuple(self.aliases))

    @property
    def has_expired(self) -> bool:
        return self.expires is not None and self.expires <= datetime.now(UTC)


def add(
    database: Database, action: Entry, account: Account, lifetime: timedelta | None, name: str = ""
) -> tuple[Token, str]:
    """Make a token for this account, audit that, and return it with its secret, which nothing can show again."""
    secret, in_chat = new_secret(), action.actor is not None
    holder = {"person": account.address, "guest": account.guest, "aliases": [*account.aliases]}
    origin = {"platform": action.via if in_chat else None, "sender": action.account if in_chat else None}
    with database.transaction() as connection:
        terms = {"digest": digest_of(secret), "name": name, "lifetime": lifetime}
        [row] = connection.execute(SQL["add"], holder | origin | terms)
        record_in(connection, replace(action, person=row.person, text=f"token {row.id}"))
    return Token(**row._asdict()), secret


def tokens_of(database: Database, addresses: Collection[str] | None) -> list[Token]:
    """Return the tokens of the person with these addresses, or with None everyone's, the oldest first."""
    rows = database.run(SQL["list"], addresses=None if addresses is None else [*addresses])
    return [Token(**row._asdict()) for row in rows]


def remove(database: Database, action: Entry, id: int, addresses: Collection[str] | None) -> Token | None:
    """Revoke a token and audit that. Return None if there is none with this id, or it is not of these addresses."""
    with database.transaction() as connection:
        about = {"id": id, "addresses": None if addresses is None else [*addresses]}
        removed = next((Token(**row._asdict()) for row in connection.execute(SQL["remove"], about)), None)
        result = replace(action, person=removed.person) if removed else replace(action, outcome=Outcome.NOT_FOUND)
        record_in(connection, replace(result, text=f"token {id}"))
    return removed


def use(database: Database, secret: str) -> Token | None:
    """Return the token with this secret, even an expired one, and note its use. None if it is unknown or revoked."""
    rows = database.run(SQL["use"], digest=digest_of(secret)) if is_secret(secret) else []
    return Token(**rows[0]._asdict()) if rows else None
