"""The loop that turns schedules, requests and pending work into tasks. Any number may run at once."""

import random

from celery import Celery

from core.db.database import Database
from core.db.queries import Queries
from core.runs import SCHEDULE, request_runs
from core.settings.schema import Settings
from ingest.sync import maintenance
from ingest.sync.schedule import due_sources
from ingest.workers.broker import connected, waiting_tasks
from ingest.workers.queues import ROLE_OF_STEP, ROLES, Role, live_workers, queue_of

SQL = Queries("ingest.workers", "scheduler")
TICK_SECONDS = 0.2
_ANALYZE_AFTER = 50


def request_due_runs(database: Database, settings: Settings) -> None:
    """Request a run of each source whose schedule is due."""
    every = {name: source.every for name, source in settings.sources.items() if source.every and not source.live}
    due = [row.name for row in database.run(SQL["due"], sources=list(every), intervals=list(every.values()))]
    due += due_sources(database, {name: source for name, source in settings.sources.items() if source.live})
    if due:
        request_runs(database, due, by=SCHEDULE)


def has_documents(database: Database) -> bool:
    """Tell whether any sync has stored a document."""
    return bool(database.run(SQL["any_document"]))


def ready_work(database: Database, settings: Settings) -> list[tuple[str, str]]:
    """Close the runs that are done, and return the steps that are ready, each with its source's name."""
    if finished := database.run(SQL["finish_runs"]):
        database.run(SQL["delete_old_runs"])
        database.run(SQL["switch_models"])
        if sum(row.changes for row in finished) >= _ANALYZE_AFTER:
            maintenance.analyze(database)
    steps = [(step, name) for name, step in database.run(SQL["next_steps"]) if name in settings.sources]
    return [*steps, ("maintain", "")] if maintenance.is_due(database) else steps


def dispatch(app: Celery, database: Database, settings: Settings) -> set[Role]:
    """Send the next tasks, and return the roles that have work but no worker.

    Queues are kept just long enough to feed their workers, so a lost message is replaced on the next tick.
    """
    if not (work := ready_work(database, settings)):
        return set()
    random.shuffle(work)
    workers = live_workers(database)
    with connected(app) as connection:
        for role in ROLES:
            steps = [(step, name) for step, name in work if ROLE_OF_STEP[step] == role]
            queue = queue_of(database, role)
            room = 1 + workers.get(role, 0) - waiting_tasks(connection, queue)
            if role == "indexing":
                # Several workers can index one source, so its step is repeated to fill the queue.
                steps *= room
            for task in steps[: max(room, 0)]:
                app.send_task("refdesk.step", task, queue=queue, connection=connection)
    return {ROLE_OF_STEP[step] for step, _ in work if ROLE_OF_STEP[step] not in workers}
