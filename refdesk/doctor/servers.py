"""Checks of PostgreSQL, Redis and the workers."""

from core.db.database import Database
from core.db.queries import Queries
from core.errors import RefdeskError
from core.gate.scope import is_paused
from core.language.wording import count
from ingest.workers.broker import connected
from ingest.workers.queues import ROLES, create_app, live_workers
from refdesk.doctor.finding import Finding, passed
from refdesk.runtime.installation import Installation

SQL = Queries("refdesk.doctor", "doctor")


def database(database: Database) -> Finding:
    """Check row-level security and the reader role's grants, and warn of a superuser or a pause.

    Opening the database has already checked the versions, and that the role exists.
    """
    [found] = database.run(SQL["server"])
    if unlocked := [row.name for row in database.run(SQL["unlocked_tables"])]:
        raise RefdeskError(
            f"Row-level security is off, or has lost its policy, for {', '.join(unlocked)}. "
            "Load a backup with `refdesk restore --replace`, or sync into a new database."
        )
    if not found.readable:
        raise RefdeskError(
            "The role refdesk_reader has lost its grants, as after pg_restore --no-acl, so nothing can be answered. "
            "Load the backup with `refdesk restore --replace`."
        )
    with database.snapshot() as connection:
        paused = is_paused(connection)
    return passed(
        f"PostgreSQL {found.version} with pgvector {found.pgvector}. Row-level security is on.",
        "Refdesk connects as a superuser. Name an ordinary owner in REFDESK_DATABASE_URL." if found.superuser else None,
        "An admin has paused all answers: `refdesk pause --undo` resumes them." if paused else None,
    )


def redis(installation: Installation) -> Finding:
    """Check that Redis accepts a connection, and is not in cluster mode."""
    with create_app(installation.redis_url()) as app, connected(app):
        return passed("Redis answers.")


def workers(database: Database) -> Finding:
    """Check that a worker of each role runs, and that no requested sync is left waiting."""
    live = live_workers(database)
    neglected = ", ".join(row.source for row in database.run(SQL["neglected_sources"]))
    if missing := [role for role in ROLES if role not in live]:
        absent = f"No {' or '.join(missing)} worker runs"
        remedy = "Start `refdesk up`, or `refdesk worker` and `refdesk scheduler`."
        if neglected:
            raise RefdeskError(f"{absent}, and a sync of {neglected} is waiting. {remedy}")
        return Finding("warning", f"{absent}, so only `refdesk sync` updates the sources. {remedy}")
    if neglected:
        raise RefdeskError(
            f"The workers have not taken up a sync of {neglected}. Check that `refdesk scheduler` runs, "
            "and that it has the same settings and REFDESK_REDIS_URL as they do."
        )
    return passed(f"{' and '.join(count(live[role], f'{role} worker') for role in ROLES)} run.")
