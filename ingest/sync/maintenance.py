"""What only a large index needs: a count of its passages, and an HNSW index of its vectors."""

from psycopg import sql

from core.db.database import Connection, Database
from core.db.queries import Queries
from ingest.connect.staging import digest_of

SQL = Queries("ingest.sync", "maintenance")
_TERMS_FROM = 20_000
_GRAPH_FROM = 40_000
# The most that pgvector can index.
_MAX_DIMENSIONS = 4000


def count_terms(database: Database) -> None:
    """Count the passages once there are 20,000, and again whenever a tenth more have been written."""
    if due := database.run(SQL["terms_due"], least=_TERMS_FROM):
        with database.transaction() as connection:
            if _try_lock(connection, "lock_terms"):
                connection.execute(SQL["forget_terms"])
                connection.execute(SQL["count_terms"], {"newest": due[0].newest})
                connection.execute(SQL["analyze"])


def create_hnsw_index(database: Database, model: str, dimensions: int, memory: str = "256MB") -> None:
    """Create the model's HNSW index once there are 40,000 passages.

    Building it early is cheap, and PostgreSQL then adds each new vector. It is built concurrently,
    because a listing that removes a document would otherwise wait for it, and so would its revocations.
    """
    asked = {"model": model, "least": _GRAPH_FROM}
    if dimensions > _MAX_DIMENSIONS or not database.run(SQL["lacks_hnsw_index"], **asked):
        return
    with database.session() as connection:
        if not _try_lock(connection, "lock_hnsw_indexes"):
            return
        if not connection.execute(SQL["lacks_hnsw_index"], asked).fetchall():
            return
        _drop_unrecorded_indexes(connection)
        name = f"embedding_graph_{digest_of(model)[:12]}"
        connection.execute(SQL["set_memory"], {"memory": memory})
        build = sql.SQL(SQL["create_hnsw_index"]).format(name=sql.Identifier(name), dimensions=dimensions, model=model)
        connection.execute(build)
        connection.execute(SQL["record_hnsw_index"], {"model": model, "name": name})


def drop_unused_hnsw_indexes(database: Database) -> None:
    """Drop the HNSW indexes that no source uses. While one is being built, that is left for the next call."""
    database.run(SQL["forget_unused_hnsw_indexes"])
    if database.run(SQL["unrecorded_hnsw_indexes"]):
        with database.session() as connection:
            if _try_lock(connection, "lock_hnsw_indexes"):
                _drop_unrecorded_indexes(connection)


def _drop_unrecorded_indexes(connection: Connection) -> None:
    """Drop the HNSW indexes that `vector_index` does not name.

    An index is recorded only once it is whole, so this also drops the invalid one that a crash leaves.
    """
    for (name,) in connection.execute(SQL["unrecorded_hnsw_indexes"]).fetchall():
        connection.execute(sql.SQL(SQL["drop_hnsw_index"]).format(name=sql.Identifier(name)))


def _try_lock(connection: Connection, query: str) -> bool:
    """Take the advisory lock that the named query asks for, and tell whether it was free."""
    return bool(connection.execute(SQL[query]).fetchall()[0].taken)
