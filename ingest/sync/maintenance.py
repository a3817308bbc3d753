"""Background work on the index that belongs to no source: on its segments, its vectors' codes and its statistics."""

from core.db.database import Database
from core.db.queries import Queries
from ingest.sync import segments, vector_packing

SQL = Queries("ingest.sync", "maintenance")


def is_due(database: Database) -> bool:
    """Tell whether there is any maintenance to do."""
    return vector_packing.is_due(database) or segments.is_due(database)


def maintain_some(database: Database) -> None:
    """Do one short step of each kind that is due, unless another worker is doing one."""
    vector_packing.pack_one(database)
    segments.maintain_some(database)


def maintain_all(database: Database) -> None:
    """Do all the maintenance that is due, unless another worker takes over."""
    vector_packing.pack_all(database)
    segments.maintain_all(database)


def analyze(database: Database) -> None:
    """Renew the statistics by which PostgreSQL plans searches."""
    database.run(SQL["analyze"])
