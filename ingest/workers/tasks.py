"""The Celery tasks and their workers. A message only names a source: PostgreSQL says what there is to do."""

import logging
import warnings
from collections.abc import Callable
from functools import partial

import psycopg
from celery import Celery
from celery.exceptions import SecurityWarning

from core.db.database import Database
from core.db.heartbeat import heartbeat
from core.errors import RefdeskError, first_line, trace_of
from core.models.threads import give_way
from core.settings.schema import Settings
from ingest.connect.state import SyncState
from ingest.sources.registry import open_source
from ingest.sync import maintenance
from ingest.sync.embedding import embed_some
from ingest.sync.indexing import index_some
from ingest.sync.listing import list_source
from ingest.sync.retiring import retire_sources
from ingest.workers.queues import Role, announce_worker, queue_of, withdraw_worker

log = logging.getLogger(__name__)


def run_step(database: Database, current_settings: Callable[[], Settings], step: str, name: str) -> None:
    """Run one step of a source's sync: "list", "index" or "embed". The step "maintain" belongs to no source."""
    if step == "maintain":
        maintenance.maintain_some(database)
        return
    if step == "list":
        list_source(database, current_settings, name)
        return
    settings = current_settings()
    if step == "embed":
        embed_some(database, settings.models, name)
    elif source := settings.sources.get(name):
        index_some(database, settings, name, open_source(name, source, SyncState(database, name)))
    else:
        retire_sources(database, settings)


def run_worker(
    app: Celery, database: Database, current_settings: Callable[[], Settings], role: Role, name: str
) -> None:
    """Run a Celery worker for one role until SIGTERM.

    Listing has workers of its own, so that a revocation never waits behind a model.
    """

    @app.task(name="refdesk.step", shared=False)
    def step(step: str, source: str) -> None:
        """Run a step and log any failure. The scheduler sends it again while there is work left."""
        try:
            run_step(database, current_settings, step, source)
        except (RefdeskError, psycopg.OperationalError) as error:
            log.warning("The %s step of %s will be tried again: %s", step, source or "the index", first_line(error))
        except Exception as error:
            # Celery would log the message, which may quote a document.
            log.error("The %s step of %s failed: %s", step, source or "the index", trace_of(error))

    # Threads let a small source be listed beside a big one. The model uses every core by itself.
    pool = {"pool_cls": "threads", "concurrency": 4} if role == "listing" else {"pool_cls": "solo", "concurrency": 1}
    if role == "indexing":
        give_way()
    announce = partial(announce_worker, database, name, role)
    announce()
    # Celery warns at length about running as root, which is the operator's choice. Messages are JSON only.
    warnings.simplefilter("ignore", SecurityWarning)
    try:
        with heartbeat(announce, 2):
            app.Worker(
                hostname=name,
                queues=[queue_of(database, role)],
                quiet=True,
                without_gossip=True,
                without_mingle=True,
                without_heartbeat=True,
                **pool,
            ).start()
    finally:
        withdraw_worker(database, name)
