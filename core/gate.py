"""The one gate. Titles, links, passages and counts are read through a `Scope`, and only this module makes one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from core.audience import Audience, Place
from core.database import Connection, Database
from core.queries import Queries
from core.readers import Reader, any_employee, identify
from core.settings import Settings

SQL = Queries("core", "gate")


@dataclass(frozen=True)
class Scope:
    """The accesses that a reader satisfies, and a transaction in which nothing else can be seen.

    The rights were worked out in the snapshot that the reads use, so a sync that lands in between
    cannot pair yesterday's groups with today's documents.
    """

    accesses: frozenset[int]
    _connection: Connection

    def read(self, query: str, **parameters: Any) -> list[Any]:
        """The rows of a query, which filters by the `accesses` parameter."""
        accesses = "{" + ",".join(map(str, self.accesses)) + "}"
        return self._connection.execute(query, {**parameters, "accesses": accesses}).fetchall()


@contextmanager
def open_scope(database: Database, settings: Settings, audience: Audience) -> Iterator[Scope]:
    """What everyone in the audience may read now."""
    with database.snapshot() as connection:
        readers = _readers_of(connection, settings, audience)
        yield _enter(connection, admitted(connection, settings, readers))


@contextmanager
def remaining_scope(database: Database, settings: Settings, audience: Audience) -> Iterator[Scope]:
    """What the asker may read, but not everyone in the audience."""
    with database.snapshot() as connection:
        own = admitted(connection, settings, _readers_of(connection, settings, Audience(audience.asker)))
        yield _enter(connection, own - admitted(connection, settings, _readers_of(connection, settings, audience)))


def operator_scope(connection: Connection) -> Scope:
    """Everything that is stored. For the command line only."""
    return _enter(connection, frozenset(row.access_id for row in connection.execute(SQL["all_accesses"])))


def admitted(
    connection: Connection, settings: Settings, readers: Sequence[Reader], *, anyone: bool = False
) -> frozenset[int]:
    """The accesses that admit each of the readers, or with `anyone`, at least one."""
    holders: dict[str, int] = defaultdict(int)
    for number, reader in enumerate(readers):
        for principal in reader.principals:
            holders[principal] |= 1 << number
    parameters = {
        "principals": list(holders),
        "holders": [f"{bits:0{len(readers)}b}" for bits in holders.values()],
        "readers": len(readers),
        "anyone": anyone,
        "sources": list(settings.sources),
    }
    return frozenset(row.access_id for row in connection.execute(SQL["admitted"], parameters))


def _readers_of(connection: Connection, settings: Settings, audience: Audience) -> list[Reader]:
    """The readers who must all be admitted. With none, nothing is."""
    if audience.place is Place.UNSAFE:
        return []
    asker = identify(connection, settings, [audience.asker] if audience.asker else [])
    if audience.place is Place.DIRECT:
        return asker
    members = identify(connection, settings, audience.members)
    if audience.place is Place.PUBLIC_CHANNEL:
        # Any employee can read along, so those who have joined add nothing to that reader.
        return [any_employee(connection, settings), *asker, *(m for m in members if m.standing != "employee")]
    # Whoever joins later reads the history, which is what "org_wide" is for.
    narrowed = settings.organization.channel_answers == "org_wide"
    return [*asker, *members, *([any_employee(connection, settings)] if narrowed else [])]


def _enter(connection: Connection, accesses: frozenset[int]) -> Scope:
    bitmap = bytearray(b"0" * (max(accesses, default=0) + 1))
    for access_id in accesses:
        bitmap[access_id] = ord("1")
    connection.execute(SQL["enter"], {"bitmap": bitmap.decode()})
    return Scope(accesses, connection)
