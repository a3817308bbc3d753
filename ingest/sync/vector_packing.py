"""Packing the vectors' codes into shards, each for one range of passage ids.

Each shard is one short transaction that locks nothing that a sync or a search needs. A kill undoes it.
"""

from datetime import timedelta

import numpy

from core.db.database import Connection, Database
from core.db.queries import Queries
from core.search.codes import encode

SQL = Queries("ingest.sync", "vector_packing")
# Stored shards are numbered by this. To change it, a migration must delete them and fill `vector_backlog`.
_SHARD_SIZE = 65_536
# A search compares the changed vectors exactly, so few may wait. Nor may a deleted passage's code stay for long.
_MOST_WAITING = 1000
_LONGEST_WAIT = timedelta(hours=1)


def is_due(database: Database) -> bool:
    """Tell whether a shard should be packed."""
    [(due,)] = database.run(SQL["is_due"], most=_MOST_WAITING, wait=_LONGEST_WAIT)
    return bool(due)


def pack_all(database: Database) -> None:
    """Pack shards until none is due, unless another worker takes over."""
    while pack_one(database):
        pass


def pack_one(database: Database) -> bool:
    """Pack the most urgent shard if one is due and no other worker is packing, and tell whether that was so."""
    if not is_due(database):
        return False
    with database.transaction() as connection:
        if not connection.execute(SQL["lock"]).fetchall()[0].taken:
            return False
        [(number,)] = connection.execute(SQL["next_shard"], {"size": _SHARD_SIZE})
        if number is not None:
            _pack(connection, number)
    return number is not None


def _pack(connection: Connection, number: int) -> None:
    """Replace the shards of one range, one for each model, by the codes of the vectors that it has now."""
    shard = {"number": number, "first": number * _SHARD_SIZE, "last": (number + 1) * _SHARD_SIZE - 1}
    # The changes are cleared before the vectors are read, so one that is committed in between stays on the list.
    connection.execute(SQL["clear"], shard)
    for model, dimensions, packed in connection.execute(SQL["vectors"], shard, binary=True).fetchall():
        row = [("passage", ">i8"), ("document", ">i4"), ("header", "V4"), ("vector", ">f2", (dimensions,))]
        rows = numpy.frombuffer(packed, row)
        codes = encode(rows["passage"], rows["document"], rows["vector"])
        connection.execute(SQL["insert"], {"number": number, "model": model, "packed": codes.to_bytes()})
