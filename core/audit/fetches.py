"""How many whole documents and search results people take through the API and MCP."""

from dataclasses import dataclass
from datetime import datetime

from core.db.database import Database
from core.db.queries import Queries

SQL = Queries("core.audit", "fetches")
_RESULTS_FOR_A_DOCUMENT = 10


@dataclass(frozen=True, kw_only=True)
class Taker:
    """One person's use over a period."""

    person: str
    documents: int
    """How many different ones."""
    busiest_hour: int
    results: int
    """The most documents that their searches gave in one hour, counted once for each search."""
    refused: int
    """The requests that were over the cap."""

    def is_heavy(self, cap: int) -> bool:
        """Tell whether they took half the hourly cap in an hour or the whole cap in all, or searched as much."""
        took_many = self.refused > 0 or 2 * self.busiest_hour >= cap or self.documents >= cap
        return took_many or self.results >= _RESULTS_FOR_A_DOCUMENT * cap


@dataclass(frozen=True, kw_only=True)
class Fetches:
    """Everyone's use over a period. Only those whose use is heavy are named."""

    people: int
    cap: int
    heavy: list[Taker]


def fetches(database: Database, since: datetime, cap: int) -> Fetches:
    """Return the use since this time, given the hourly cap on whole documents."""
    takers = [Taker(**row._asdict()) for row in database.run(SQL["by_person"], since=since)]
    return Fetches(people=len(takers), cap=cap, heavy=[each for each in takers if each.is_heavy(cap)])
