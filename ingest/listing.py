"""Step 1 of a sync: list a source under a lease, and hand the listing to step 2."""

import logging
from collections.abc import Callable
from datetime import timedelta

import psycopg

from core.database import Database
from core.errors import RefdeskError, UsageError, trace_of
from core.heartbeat import heartbeat
from core.queries import Queries
from core.settings import Settings
from ingest.apply import Lease, apply_listing
from ingest.directories.store import refresh_organization_directory
from ingest.sources import list_with_directory
from ingest.writes import writing

SQL = Queries("ingest", "listing")
_LEASE = timedelta(seconds=30)
_MAX_ATTEMPTS = 3
log = logging.getLogger(__name__)


def list_source(database: Database, current_settings: Callable[[], Settings], name: str) -> None:
    """Do the source's waiting run, if there is one and nobody else is listing."""
    with writing(database, name) as connection:
        rows = connection.execute(SQL["take_lease"], {"source": name, "lease": _LEASE}).fetchall()
    if not rows:
        return
    lease = Lease(**rows[0]._asdict())
    held = {"id": lease.id, "attempt": lease.attempt}
    inside: list[str] = []
    try:
        settings = current_settings()
        if source := settings.sources.get(lease.source):
            inside = [mark for path in (source.path, source.path.resolve()) for mark in (f"{path}/", f" in {path}")]
        with heartbeat(lambda: database.run(SQL["renew_lease"], lease=_LEASE, **held), _LEASE.seconds / 6):
            _list_and_apply(database, settings, lease)
    except RefdeskError as error:
        # A path inside an export may be a document's title.
        kind = {"wrong_settings": isinstance(error, UsageError), "discreet": not any(m in str(error) for m in inside)}
        database.run(SQL["fail"], error=str(error), **kind, **held)
    except psycopg.OperationalError:
        # The lease runs out, and the listing is tried again once the database is back.
        raise
    except Exception as error:
        log.error("Listing %s failed: %s", name, trace_of(error))
        cause = f"Refdesk could not list this source ({trace_of(error)})."
        database.run(SQL["fail"], error=cause, wrong_settings=False, discreet=True, **held)


def _list_and_apply(database: Database, settings: Settings, lease: Lease) -> None:
    if lease.attempt > _MAX_ATTEMPTS:
        raise RefdeskError(f"A worker stopped {_MAX_ATTEMPTS} times while listing this source. Check its memory.")
    retire_sources(database, settings)
    source = settings.sources[settings.select([lease.source])[0]]
    shared = refresh_organization_directory(database, settings)
    with list_with_directory(lease.source, source, shared) as listing, writing(database, lease.source) as connection:
        if connection.execute(SQL["end_lease"], {"id": lease.id, "attempt": lease.attempt}).fetchall():
            apply_listing(connection, lease, listing, settings)


def retire_sources(database: Database, settings: Settings, *, delete: bool = False) -> None:
    """Hide the sources that left the settings, also from processes that still hold the old ones."""
    database.run(SQL["delete_sources" if delete else "hide_sources"], kept=list(settings.sources))
