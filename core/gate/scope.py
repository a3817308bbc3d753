"""The one gate. Titles, links, passages and counts are read through a `Scope`, and only this module makes one."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy

from core.access.audience import Account, Audience, Place
from core.db.database import Connection, Database, array_of
from core.gate.grants import granted_to_all, read_accesses
from core.gate.members import member_readers
from core.gate.readers import SQL, Reader, any_employee, identify
from core.gate.verified import admitted_answers
from core.settings.schema import Settings


@dataclass(frozen=True)
class Scope:
    """The accesses that a reader satisfies, and a transaction in which nothing else can be seen.

    The rights were worked out in the snapshot that the reads use, so a sync that lands in between
    cannot pair yesterday's groups with today's documents.
    """

    accesses: frozenset[int]
    _connection: Connection
    _database: Database | None = None
    readers: Sequence[Reader] = ()
    """The readers whose rights these are, for the audit log."""
    answers: frozenset[int] = frozenset()
    """The ids of the verified answers that may be read."""

    def read(self, query: str, **parameters: Any) -> list[Any]:
        """Return the rows of a query, which must filter by the `accesses` parameter or by what was read with it."""
        own = {"accesses": self._array} if "%(accesses)s" in query else {}
        return self._connection.execute(query, parameters | own, binary=True).fetchall()

    def on_second_connection(self) -> AbstractContextManager["Scope"]:
        """Share the rights and the snapshot with another connection, so that two reads can run at once.

        Another thread may enter the result, while this one already reads.
        """
        if not self._database:
            return nullcontext(self)
        [(shared,)] = self._connection.execute(SQL["share_snapshot"])
        return _joining(self._database, shared, self.accesses)

    @cached_property
    def _array(self) -> str:
        return array_of(self.accesses)


@contextmanager
def open_scope(
    database: Database, settings: Settings, audience: Audience, answers: Collection[str] = ()
) -> Iterator[Scope]:
    """Open a scope over what everyone in the audience may read now.

    Of the verified answers, only those whose references are in `answers` are considered.
    """
    with database.snapshot() as connection:
        readers = readers_of(connection, settings, audience)
        accesses = _served_to(connection, settings, readers)
        verified = admitted_answers(connection, readers, accesses, () if answers and is_paused(connection) else answers)
        yield enter_scope(connection, accesses, database, readers, verified)


@contextmanager
def author_scope(database: Database, settings: Settings, account: Account) -> Iterator[Scope]:
    """Open a scope over what a person may read now, with all verified answers that they may read or have written."""
    with database.snapshot() as connection:
        readers = [] if is_paused(connection) else identify(connection, settings, [account])
        accesses = admitted(connection, settings, readers)
        answers = admitted_answers(connection, readers, accesses, None, with_own=True)
        yield enter_scope(connection, accesses, answers=answers)


@contextmanager
def remaining_scope(database: Database, settings: Settings, audience: Audience) -> Iterator[Scope]:
    """Open a scope over what the asker may read, but not everyone in the audience."""
    with database.snapshot() as connection:
        asker = readers_of(connection, settings, Audience(audience.asker))
        shared = _served_to(connection, settings, readers_of(connection, settings, audience))
        yield enter_scope(connection, _served_to(connection, settings, asker) - shared, database, asker)


@contextmanager
def admin_scope(database: Database, settings: Settings, admin: Account) -> Iterator[Scope]:
    """Open a scope over what an admin may name in a command: what they could read if nothing were hidden or paused."""
    with database.snapshot() as connection:
        readers = identify(connection, settings, [admin])
        own = admitted(connection, settings, readers)
        hidden = {row.id for row in connection.execute(SQL["hidden_accesses"], {"accesses": [*own]})}
        answers = admitted_answers(connection, readers, own | hidden, None, with_hidden=True, with_own=True)
        yield enter_scope(connection, own | hidden, answers=answers)


@contextmanager
def _joining(database: Database, snapshot: str, accesses: frozenset[int]) -> Iterator[Scope]:
    """Open a scope over these accesses, in the shared snapshot in which they were worked out."""
    with database.snapshot(snapshot) as connection:
        yield enter_scope(connection, accesses)


def admitted(
    connection: Connection, settings: Settings, readers: Sequence[Reader], *, any_age: bool = False
) -> frozenset[int]:
    """Return the accesses that admit every one of the readers. With no reader there are none.

    A source that is not served has none. Nor has one that is past its `max_age`, except with `any_age`.
    """
    if not readers:
        return frozenset()
    granted = granted_to_all(connection, [reader.principals for reader in readers])
    closed = withheld(connection, settings, any_age=any_age)
    return granted - closed if closed else granted


def withheld(connection: Connection, settings: Settings, *, any_age: bool = False) -> frozenset[int]:
    """Return the accesses of the sources that are not served, whoever asks."""
    ages = {name: None if any_age else source.max_age for name, source in settings.sources.items()}
    return read_accesses(connection, "withheld", sources=list(ages), max_ages=list(ages.values()))


def is_paused(connection: Connection) -> bool:
    return bool(connection.execute(SQL["paused"]).fetchall())


def _served_to(connection: Connection, settings: Settings, readers: Sequence[Reader]) -> frozenset[int]:
    """Return the accesses that admit every one of the readers, or none while answers are paused."""
    if is_paused(connection):
        return frozenset()
    return admitted(connection, settings, readers)


def readers_of(connection: Connection, settings: Settings, audience: Audience, *, rights: bool = True) -> list[Reader]:
    """Return the readers who must all be admitted before a document may be used for this audience.

    They are the asker and the channel's members, and in a public channel any employee. An unsafe place has no
    readers, so nothing is admitted there.
    """
    if audience.place is Place.UNSAFE:
        return []
    asker = identify(connection, settings, [audience.asker] if audience.asker else [], rights=rights)
    if audience.place is Place.DIRECT:
        return asker
    # In a public channel any employee can read along, so those who have joined add nothing to that reader.
    is_public = audience.place is Place.PUBLIC_CHANNEL
    members = member_readers(connection, settings, audience.members, only_non_employees=is_public)
    if is_public:
        return [any_employee(connection, settings), *asker, *members]
    # Whoever joins later reads the history, which is what "org_wide" is for.
    if settings.organization.channel_answers == "org_wide":
        return [*asker, *members, any_employee(connection, settings)]
    return [*asker, *members]


def enter_scope(
    connection: Connection,
    accesses: frozenset[int],
    database: Database | None = None,
    readers: Sequence[Reader] = (),
    answers: frozenset[int] = frozenset(),
) -> Scope:
    """Restrict the rest of the transaction to these accesses and verified answers, and return the scope."""
    connection.execute(SQL["enter"], {"bounds": _bounds(accesses), "answers": _bounds(answers)})
    return Scope(accesses, connection, database, readers, answers)


def _bounds(ids: frozenset[int]) -> str:
    """Return the bounds of each run of ids, for row-level security. Those between two neighbours cancel out."""
    starts = numpy.fromiter(ids, int, len(ids))
    return array_of(numpy.setxor1d(starts, starts + 1, assume_unique=True).tolist())
