"""`refdesk worker --child`: one worker, which a sync waits for. Apart from the other roles, it starts sooner."""

import gc
import uuid

from ingest.workers import tasks
from refdesk.runtime.installation import Installation, start_log
from refdesk.runtime.watchdog import exit_with_parent, start_heartbeat


def child_worker(installation: Installation, role: tasks.Role, *, plain: bool) -> None:
    """Run one Celery worker in this process until its parent ends. With `plain`, it logs for a person."""
    if not plain:
        start_log(installation, role)
    # What has been imported stays, so the garbage collector need not go through it again.
    gc.freeze()
    name = f"{role}@{uuid.uuid4().hex[:12]}"
    with installation.database() as database:
        app = tasks.create_app(installation.redis_url())
        exit_with_parent(lambda: tasks.withdraw_worker(database, name))
        start_heartbeat(app, tasks.queue_of(database, role))
        tasks.run_worker(app, database, installation.settings, role, name)
