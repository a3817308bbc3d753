"""Step 1 of a sync: list a source under a lease, and hand the listing to step 2."""

import logging
from collections.abc import Callable
from datetime import timedelta
from functools import partial

import psycopg

from core.access.directory import Directory
from core.db.database import Connection, Database
from core.db.heartbeat import heartbeat
from core.db.queries import Queries
from core.errors import RefdeskError, UsageError, trace_of
from core.settings.schema import Settings
from ingest.connect.state import Depth, SyncState
from ingest.sources.registry import Exported, list_with_directory, open_source, read_live_directory
from ingest.sync import schedule
from ingest.sync.apply import Lease, apply_listing
from ingest.sync.directory import refresh_organization_directory, store_directory
from ingest.sync.older_exports import apply_directory_files, refusal_if_older, warning_if_put_back
from ingest.sync.retiring import retire_sources
from ingest.sync.writes import writing

SQL = Queries("ingest.sync", "listing")
_LEASE = timedelta(seconds=30)
_MAX_ATTEMPTS = 3
log = logging.getLogger(__name__)


def list_source(database: Database, current_settings: Callable[[], Settings], name: str) -> None:
    """List and apply the source's waiting run, if it has one and nobody else is listing. A failure fails the run."""
    with writing(database, name) as connection:
        rows = connection.execute(SQL["take_lease"], {"source": name, "lease": _LEASE}).fetchall()
    if not rows:
        return
    lease = Lease(**rows[0]._asdict())
    fail = partial(database.run, SQL["fail"], **vars(lease))
    inner_path_signs: list[str] = []
    try:
        settings = current_settings()
        if (source := settings.sources.get(lease.source)) and source.path:
            for path in (source.path, source.path.resolve()):
                inner_path_signs += [f"{path}/", f" in {path}"]
        with heartbeat(partial(database.run, SQL["renew_lease"], lease=_LEASE, **vars(lease)), _LEASE.seconds / 6):
            _list_and_apply(database, settings, lease)
    except RefdeskError as error:
        # A path inside an export may be a document's title, so an error that has one is not shown in chat.
        discreet = not any(sign in str(error) for sign in inner_path_signs)
        fail(error=str(error), wrong_settings=isinstance(error, UsageError), discreet=discreet)
    except psycopg.OperationalError:
        # The lease runs out, and the listing is tried again once the database is back.
        raise
    except Exception as error:
        log.error("Listing %s failed: %s", name, trace_of(error))
        fail(error=f"Refdesk could not list this source ({trace_of(error)}).", wrong_settings=False, discreet=True)


def _list_and_apply(database: Database, settings: Settings, lease: Lease) -> None:
    """Refresh the organization's directory, then list the source, as an export or live, and apply the listing."""
    if lease.attempt > _MAX_ATTEMPTS:
        raise RefdeskError(f"A worker stopped {_MAX_ATTEMPTS} times while listing this source. Check its memory.")
    retire_sources(database, settings)
    source = settings.sources[settings.select([lease.source])[0]]
    organization = refresh_organization_directory(database, settings)
    schedule.reset_if_target_changed(database, lease.source, source)
    if source.live:
        _list_live(database, settings, lease, organization)
    else:
        _list_export(database, settings, lease, organization)


def _list_export(database: Database, settings: Settings, lease: Lease, organization: Directory) -> None:
    """Apply an export, unless it is older than the stored one. Its source's directory files apply either way."""
    name, source = lease.source, settings.sources[lease.source]
    with (
        list_with_directory(Exported(name, source), source, organization) as listing,
        writing(database, name) as connection,
    ):
        if not _holds_lease(connection, lease):
            return
        refusal = None if lease.allow_older else refusal_if_older(connection, name, source, listing)
        if refusal:
            apply_directory_files(connection, name, source, listing)
        else:
            _end_lease(connection, lease)
            listing.warnings.extend(warning_if_put_back(connection, name, listing))
            apply_listing(connection, lease, listing, settings)
    if refusal:
        raise RefdeskError(refusal)


def _list_live(database: Database, settings: Settings, lease: Lease, organization: Directory) -> None:
    """Read and apply what is due of a live source: its directory, its items, or both.

    The directory is applied first and apart, so that a failure of one does not hold up the other.
    """
    name, source = lease.source, settings.sources[lease.source]
    due = schedule.begin(database, name, source, thorough=lease.thorough, full=lease.reread)
    holds_lease = partial(_holds_lease, lease=lease)
    sync_state = SyncState(database, name, depth=due.depth or Depth.CONTENT, run=lease.id, holds_lease=holds_lease)
    failure = None
    if due.directory:
        try:
            directory = read_live_directory(name, source, organization, sync_state)
        except RefdeskError as error:
            if due.is_first or not due.depth:
                raise
            failure = f"The users and groups were not read again: {error}"
        else:
            with writing(database, name) as connection:
                if not holds_lease(connection):
                    return
                store_directory(connection, name, directory)
                if due.depth:
                    sync_state.save(connection)
                else:
                    _end_lease(connection, lease)
                    sync_state.close(connection)
                schedule.mark_read(connection, name, lease.id, [schedule.DIRECTORY])
    if due.depth:
        with (
            list_with_directory(open_source(name, source, sync_state), source, organization) as listing,
            writing(database, name) as connection,
        ):
            if _end_lease(connection, lease, failure):
                apply_listing(connection, lease, listing, settings)
                sync_state.close(connection)
                schedule.mark_read(connection, name, lease.id, schedule.names_up_to(due.depth))


def _holds_lease(connection: Connection, lease: Lease) -> bool:
    """Tell whether this attempt still has the lease, and if so, keep it until the transaction ends."""
    return bool(connection.execute(SQL["hold_lease"], vars(lease)).fetchall())


def _end_lease(connection: Connection, lease: Lease, error: str | None = None) -> bool:
    """Move the run on to indexing, and tell whether this attempt still had the lease.

    With an error, the run indexes what it listed, and then counts as failed.
    """
    return bool(connection.execute(SQL["end_lease"], vars(lease) | {"error": error}).fetchall())
