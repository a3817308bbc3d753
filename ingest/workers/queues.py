"""The Celery app, the workers' roles and queues, and which workers are alive. It loads none of their work."""

from contextlib import suppress
from typing import Literal

import psycopg
from celery import Celery

from core.db.database import Database
from core.db.queries import Queries

SQL = Queries("ingest.workers", "scheduler")
Role = Literal["listing", "indexing"]
ROLES: tuple[Role, ...] = ("listing", "indexing")
ROLE_OF_STEP: dict[str, Role] = {"list": "listing", "index": "indexing", "embed": "indexing", "maintain": "indexing"}


def create_app(redis_url: str) -> Celery:
    """Create the Celery app, which keeps no results."""
    app = Celery("refdesk", broker=redis_url, set_as_current=False)
    app.conf.update(
        task_ignore_result=True,
        task_publish_retry=False,
        worker_prefetch_multiplier=1,
        worker_cancel_long_running_tasks_on_connection_loss=True,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
        worker_redirect_stdouts=False,
        broker_connection_max_retries=None,
        broker_transport_options={"socket_connect_timeout": 5, "socket_timeout": 10},
    )
    return app


def queue_of(database: Database, role: Role) -> str:
    """Return the name of a role's queue. It includes the database's name, so that installations can share a Redis."""
    return f"refdesk.{database.name}.{role}"


def announce_worker(database: Database, name: str, role: Role) -> None:
    """Put a worker on the list of live ones, or keep it there."""
    database.run(SQL["announce"], name=name, role=role)


def withdraw_worker(database: Database, name: str) -> None:
    """Take a worker off the list of live ones, if the database can be reached."""
    with suppress(psycopg.OperationalError):
        database.run(SQL["withdraw"], name=name)


def live_workers(database: Database) -> dict[str, int]:
    """Return how many workers of each role were seen in the last ten seconds."""
    return dict(database.run(SQL["workers"]))
