"""Step 3 of a sync: claim pending items, prepare each one's document, and store them."""

import time

from core.db.database import Database
from core.db.queries import Queries
from core.errors import RefdeskError, UsageError
from core.settings.schema import Settings
from ingest.connect.connector import LiveSource
from ingest.connect.http import QuotaSpent, Unavailable
from ingest.connect.source import Source
from ingest.extract.result import Unreadable
from ingest.sync import segments
from ingest.sync.claims import Claim, Claims, claiming
from ingest.sync.preparing import PreparedDocument, prepare
from ingest.sync.storing import batching, store
from ingest.sync.writes import writing

SQL = Queries("ingest.sync", "indexing")
_TASK_SECONDS = 1
_FAILURES_THAT_MEAN_OUTAGE = 3
_OTHERS_TO_TRY = 10


def index_some(database: Database, settings: Settings, name: str, source: Source) -> None:
    """Index the source's pending items for about a second, so that other sources get their turn."""
    deadline = time.monotonic() + _TASK_SECONDS
    with claiming(database, name) as claims, batching(database) as batch:
        while time.monotonic() < deadline and not batch.error and (claim := claims.take()):
            try:
                batch.add(claim, prepare(database, settings, source, claim))
            except (Unavailable, UsageError) as error:
                batch.flush()
                _fail_item_or_run(database, settings, source, claims, claim, error)
                break
            # Store a retried item before reading the next, which may be the one that keeps stopping the worker.
            if claim.attempts > 1:
                batch.flush()
    segments.merge_small(database)


def _fail_item_or_run(
    database: Database, settings: Settings, source: Source, claims: Claims, claim: Claim, error: RefdeskError
) -> None:
    """Decide whether an item that cannot be fetched fails alone, or the whole source is out of reach.

    Other items show which it is. They are drawn at random, since bad files often lie side by side.
    """
    if isinstance(error, (QuotaSpent, UsageError)) or not isinstance(source, LiveSource):
        _fail_run(database, [claim], error)
        return
    unfetched, has_read_another = [claim], False
    for _ in range(_OTHERS_TO_TRY):
        if has_read_another or not (other := claims.take(at_random=True)):
            break
        try:
            outcome = prepare(database, settings, source, other)
        except (Unavailable, UsageError):
            unfetched.append(other)
            if len(unfetched) == _FAILURES_THAT_MEAN_OUTAGE:
                _fail_run(database, unfetched, error)
                return
        else:
            store(database, {other: outcome})
            has_read_another = isinstance(outcome, PreparedDocument)
    if not has_read_another and source.is_down():
        _fail_run(database, unfetched, error)
        return
    # Each gets one more try, since a short outage may just have ended.
    for each in unfetched:
        try:
            outcome = prepare(database, settings, source, each)
        except (Unavailable, UsageError) as again:
            outcome = Unreadable(f"The download keeps failing, though the source answers other calls: {again}")
        store(database, {each: outcome})


def _fail_run(database: Database, claims: list[Claim], error: RefdeskError) -> None:
    """Record that the source is out of reach, and set its pending items aside for the next run."""
    name = claims[0].source
    with writing(database, name) as connection:
        connection.execute(SQL["fail_run"], {"ids": [each.id for each in claims], "source": name, "error": str(error)})
