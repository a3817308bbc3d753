"""Writing the keyword index's segments, and their maintenance: merging, purging, and converting the old postings.

Each step of maintenance is one short transaction that locks nothing that a sync or a search needs. A kill undoes it.
"""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from itertools import chain
from typing import Any

import numpy
from numpy.typing import NDArray
from psycopg import errors

from core.db.database import Connection, Database, array_of
from core.db.queries import Queries
from core.search.segment import PLAIN_POSTING, Segment, merge, pack, plain_postings

SQL = Queries("ingest.sync", "segments")
# Sizes count passages and documents. A merge of the largest size takes about a second and 150 MB.
_LARGEST = 64_000
_CONVERTED_AT_ONCE = 10_000
_WORTH_A_VACUUM = 1000
_CHECK_EVERY = timedelta(hours=1)
# A segment is written again without its replaced and removed documents once they are this many, or it is this old.
_OBSOLETE_SHARE = 0.1
_OBSOLETE_AGE = timedelta(days=1)


def store_documents(
    connection: Connection, revisions: Mapping[int, int], passages: Mapping[tuple[int, int], Counter[int]]
) -> None:
    """Store one segment with the postings of some documents.

    `revisions` has each document's revision, and `passages` the count of each term by document and passage id.
    """
    distinct = [len(counted) for counted in passages.values()]
    rows = plain_postings(
        term=numpy.fromiter(chain.from_iterable(passages.values()), numpy.int64),
        frequency=numpy.fromiter(chain.from_iterable(counted.values() for counted in passages.values()), numpy.int64),
        passage=numpy.repeat([id for _, id in passages], distinct),
        length=numpy.repeat([counted.total() for counted in passages.values()], distinct),
        document=numpy.repeat([document for document, _ in passages], distinct),
    )
    _insert(connection, pack(rows, list(revisions.values()), list(revisions)))


def insert_postings(connection: Connection, rows: NDArray[numpy.void]) -> None:
    """Store one segment with all the plain postings of some documents, whose revision is 0."""
    _insert(connection, pack(rows, revision=0))


def is_due(database: Database) -> bool:
    """Tell whether there is maintenance to do, apart from the merges that follow each write."""
    with database.transaction() as connection:
        state = _state(connection)
    return state.unchecked is not None or state.converted is not None


def merge_small(database: Database) -> None:
    """Merge the segments that have just been written, since each one adds to a search's time."""
    while _step(database, only_merge=True):
        pass


def maintain_some(database: Database) -> None:
    """Do one step of maintenance, unless another worker is doing one."""
    if _step(database):
        merge_small(database)


def maintain_all(database: Database) -> None:
    """Check every segment, and do all the maintenance that is due, unless another worker takes over."""
    with database.transaction() as connection:
        started = _state(connection).now
    while _step(database, since=started):
        pass


def _step(database: Database, *, since: datetime | None = None, only_merge: bool = False) -> bool:
    """Do the most urgent step, and tell whether there was one. With `since`, check what was not checked since then."""
    deleted = 0
    with database.transaction() as connection:
        if not connection.execute(SQL["lock"]).fetchall()[0].taken:
            return False
        state = _state(connection, since)
        if ids := _to_merge(state.small):
            deleted = _rewrite(connection, ids)
        elif only_merge:
            return False
        elif state.converted is False:
            _convert(connection)
        elif state.converted:
            _empty_old_table(connection)
        elif state.unchecked:
            deleted = _purge(connection, state.unchecked)
        else:
            return False
    # Autovacuum comes once a minute at best, and until then each merge would take new disk.
    if deleted >= _WORTH_A_VACUUM:
        database.run(SQL["vacuum"])
    return True


def _state(connection: Connection, since: datetime | None = None) -> Any:
    """Return the small segments, one that is due for a check, and how far the conversion is, if it has a step due."""
    asked = {"full": _LARGEST // 2, "since": since, "every": _CHECK_EVERY}
    return connection.execute(SQL["state"], asked).fetchall()[0]


def _to_merge(small: Sequence[Sequence[int]]) -> list[int]:
    """Choose the segments to merge, from their sizes and ids in ascending order.

    A segment joins only if the smaller ones add up to half its size. So few segments remain, and each passage is
    written again only a few times.
    """
    total, chosen = 0, 0
    for number, (size, _) in enumerate(small, start=1):
        if total + size > _LARGEST:
            break
        if size <= 2 * total:
            chosen = number
        total += size
    return [id for _, id in small[:chosen]]


def _rewrite(connection: Connection, ids: list[int]) -> int:
    """Replace these segments by one that has their current documents, and return their number of passages."""
    rows = connection.execute(SQL["take"], {"ids": array_of(ids)}, binary=True).fetchall()
    segments = [Segment.from_columns(row._asdict()) for row in sorted(rows, key=lambda row: row.id)]
    headers = [segment.header for segment in segments]
    current = _revisions(connection, numpy.concatenate([header.documents for header in headers]))
    _insert(connection, merge(segments, [_is_current(each.documents, each.revisions, current) for each in headers]))
    return sum(len(header.passages) for header in headers)


def _purge(connection: Connection, id: int) -> int:
    """Write a segment again if its replaced and removed documents call for it. Return its passages if so, or 0."""
    [row] = connection.execute(SQL["check"], {"id": id, "age": _OBSOLETE_AGE}, binary=True)
    documents, revisions = numpy.frombuffer(row.documents, "<i4"), numpy.frombuffer(row.revisions, "<i8")
    obsolete = 1 - _is_current(documents, revisions, _revisions(connection, documents)).mean()
    return _rewrite(connection, [id]) if obsolete >= _OBSOLETE_SHARE or (obsolete and row.is_old) else 0


def _revisions(connection: Connection, documents: NDArray[numpy.int32]) -> dict[int, int]:
    """Return the revision of each of these documents that still exists."""
    return dict(connection.execute(SQL["revisions"], {"ids": array_of(documents.tolist())}, binary=True).fetchall())


def _is_current(
    documents: NDArray[numpy.int32], revisions: NDArray[numpy.int64], current: Mapping[int, int]
) -> NDArray[numpy.bool_]:
    is_current: NDArray[numpy.bool_] = revisions == [current.get(id, -1) for id in documents.tolist()]
    return is_current


def _insert(connection: Connection, segment: Segment) -> None:
    """Store a segment, unless it has no document."""
    if size := len(segment.header.passages) + len(segment.header.documents):
        connection.execute(SQL["insert"], {"size": size, **segment.to_columns()})


def _convert(connection: Connection) -> None:
    """Make a segment of the next documents whose postings are rows of the table `posting`."""
    ids = [id for (id,) in connection.execute(SQL["to_convert"], {"passages": _CONVERTED_AT_ONCE})]
    if not ids:
        connection.execute(SQL["complete_conversion"])
        return
    rows = connection.execute(SQL["plain_postings"], {"ids": array_of(ids)}, binary=True)
    insert_postings(connection, numpy.frombuffer(b"".join(row.postings or b"" for row in rows), PLAIN_POSTING))
    connection.execute(SQL["record_conversion"], {"id": ids[-1]})


def _empty_old_table(connection: Connection) -> None:
    """Give back the disk of the table `posting`, or put that off while a search or a backup may be reading it."""
    if not connection.execute(SQL["has_older_snapshot"]).fetchall()[0].found:
        with suppress(errors.LockNotAvailable), connection.transaction():
            connection.execute(SQL["empty_posting"], prepare=False)
    connection.execute(SQL["put_off_emptying"])
