"""`refdesk worker --child`: one worker, which a sync waits for. Apart from the other roles, it starts sooner."""

import gc
import uuid

from ingest.workers.queues import Role, create_app, queue_of, withdraw_worker
from ingest.workers.tasks import run_worker
from refdesk.runtime.installation import Installation, start_log
from refdesk.runtime.watchdog import exit_with_parent, start_heartbeat


def child_worker(installation: Installation, role: Role, *, plain: bool) -> None:
    """Run one Celery worker in this process until its parent ends. With `plain`, it logs for a person."""
    if not plain:
        start_log(installation, role)
    # What has been imported stays, so the garbage collector need not go through it again.
    gc.freeze()
    name = f"{role}@{uuid.uuid4().hex[:12]}"
    with installation.database() as database:
        app = create_app(installation.redis_url())
        exit_with_parent(lambda: withdraw_worker(database, name))
        start_heartbeat(app, queue_of(database, role))
        run_worker(app, database, installation.settings, role, name)
