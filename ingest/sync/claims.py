"""Claims on pending items, by which workers share a source's items among them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from core.db.database import Database
from core.db.heartbeat import heartbeat
from core.db.queries import Queries

SQL = Queries("ingest.sync", "claims")
_CLAIM = timedelta(seconds=30)


@dataclass(frozen=True, kw_only=True)
class Claim:
    """A pending item that one worker has taken to index."""

    id: int
    source: str
    key: str
    fingerprint: str
    title: str
    attempts: int
    staged: bytes | None


class Claims:
    """The claims that one task takes on a source's items."""

    def __init__(self, database: Database, source: str) -> None:
        self._database, self._source = database, source
        self._attempts: dict[int, int] = {}

    def take(self, *, at_random: bool = False) -> Claim | None:
        """Claim one of the pending items, or return None if none is free."""
        query = SQL["claim"].format(order="random()" if at_random else "id")
        if not (rows := self._database.run(query, source=self._source, claim=_CLAIM)):
            return None
        claim = Claim(**rows[0]._asdict())
        self._attempts[claim.id] = claim.attempts
        return claim

    def renew(self) -> None:
        """Extend the claims on the items that are still pending."""
        taken = self._attempts.copy()
        self._database.run(SQL["renew"], claim=_CLAIM, ids=list(taken), attempts=list(taken.values()))


@contextmanager
def claiming(database: Database, source: str) -> Iterator[Claims]:
    """Yield claims that are renewed until the block ends, so that no other worker takes their items."""
    claims = Claims(database, source)
    with heartbeat(claims.renew, _CLAIM.seconds / 6):
        yield claims
