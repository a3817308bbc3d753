"""Keeping a replica that has lost a message from replying to it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, cast
from uuid import UUID

import psycopg

from bot.platform import Platform
from core.db.database import Database
from core.db.queries import Queries
from core.errors import RefdeskError

SQL = Queries("bot", "inbox")
DURATION = timedelta(seconds=15)
_POSTING = ("reply", "send", "whisper", "open_form", "post_in")


class ClaimLost(RefdeskError):
    """Another replica has taken the message over, and will reply to it."""


@dataclass(frozen=True)
class Claim:
    """One attempt's hold on a message in the inbox."""

    database: Database
    message: int
    claimant: UUID

    def renew(self) -> bool:
        """Extend the claim, and tell whether it is still held."""
        return bool(self.database.run(SQL["renew"], id=self.message, claimant=self.claimant, claim=DURATION))

    def confirm(self) -> None:
        """Raise `ClaimLost` if the message was taken over. While the database is down, nobody can take it."""
        with suppress(psycopg.OperationalError):
            if not self.renew():
                raise ClaimLost("Another replica has taken it over.")

    def guarding(self, platform: Platform) -> Platform:
        """Return the platform, with the claim confirmed before everything that it posts."""
        return cast(Platform, _Guarded(platform, self.confirm))


@dataclass(frozen=True)
class _Guarded:
    platform: Platform
    confirm: Callable[[], None]

    def __getattr__(self, name: str) -> Any:
        member = getattr(self.platform, name)
        if name not in _POSTING:
            return member

        def post(*arguments: Any, **options: Any) -> Any:
            self.confirm()
            return member(*arguments, **options)

        return post
