"""Retiring the sources that have left the settings."""

from core.db.database import Database
from core.db.queries import Queries
from core.settings.schema import Settings

SQL = Queries("ingest.sync", "retiring")


def retire_sources(database: Database, settings: Settings, *, delete: bool = False) -> None:
    """Hide or delete the sources that left the settings, also for processes that still hold the old settings."""
    database.run(SQL["delete_sources" if delete else "hide_sources"], kept=list(settings.sources))
