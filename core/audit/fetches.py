"""How many whole documents people take through the API and MCP."""

from dataclasses import dataclass
from datetime import datetime

from core.db.database import Database
from core.db.queries import Queries

SQL = Queries("core.audit", "fetches")


@dataclass(frozen=True, kw_only=True)
class Taker:
    """One person's use over a period."""

    person: str
    documents: int
    """How many different ones."""
    busiest_hour: int
    refused: int
    """The requests that were over the cap."""


@dataclass(frozen=True, kw_only=True)
class Fetches:
    """Everyone's use over a period. Only those whose use is heavy are named."""

    people: int
    cap: int
    heavy: list[Taker]


def fetches(database: Database, since: datetime, cap: int) -> Fetches:
    """Return the use since this time. It is heavy from half the hourly cap in one hour, or the whole cap in all."""
    takers = [Taker(**row._asdict()) for row in database.run(SQL["by_person"], since=since)]
    heavy = [each for each in takers if each.refused or 2 * each.busiest_hour >= cap or each.documents >= cap]
    return Fetches(people=len(takers), cap=cap, heavy=heavy)
