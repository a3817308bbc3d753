"""Bringing a database up to this release's schema."""

import logging
from importlib import resources

from psycopg import errors
from tenacity import retry, retry_if_exception_type, wait_fixed

from core.db.database import Connection, connect
from core.db.queries import Queries
from core.errors import RefdeskError, first_line

SQL = Queries("core.db", "migrate")
_PAUSE_SECONDS = 5
log = logging.getLogger(__name__)


def migrations() -> list[str]:
    """Return the migration scripts in order. A database's version is the number of them that it has run."""
    files = resources.files("core.db").joinpath("migrations").iterdir()
    return [file.read_text(encoding="utf-8") for file in sorted(files, key=lambda file: file.name)]


@retry(
    retry=retry_if_exception_type(errors.LockNotAvailable),
    wait=wait_fixed(_PAUSE_SECONDS),
    before_sleep=lambda _: log.warning("The upgrade waits for a table that is in use, as by a backup."),
)
def migrate(url: str) -> None:
    """Run the pending migrations, all or none. Processes that start together take turns."""
    scripts = migrations()
    with connect(url) as connection, connection.transaction():
        connection.execute(SQL["lock"])
        try:
            connection.execute(SQL["create_record"])
            version = connection.execute(SQL["version"]).fetchall()[0].version
            if version > len(scripts):
                raise RefdeskError(
                    f"This database belongs to a newer Refdesk (its schema is version {version}, and this "
                    f"release knows {len(scripts)}). Upgrade Refdesk. Nothing was changed."
                )
            prepare_server(connection)
            for number, script in enumerate(scripts[version:], start=version + 1):
                connection.execute(SQL["limit_waiting"])
                connection.execute(script)
                connection.execute(SQL["record"], {"version": number})
        except (errors.InsufficientPrivilege, errors.DuplicateTable) as error:
            raise RefdeskError(
                f"The database cannot be set up: {first_line(error)}. Give Refdesk a database of its own, "
                "and connect as its owner. Nothing was changed."
            ) from None


def prepare_server(connection: Connection) -> None:
    """Check the server's version, and create what the schema needs but no backup holds: pgvector and a role."""
    if connection.info.server_version < 160000:
        raise RefdeskError("Refdesk needs PostgreSQL 16 or newer. Upgrade the server.")
    _require_pgvector(connection)
    _require_reader_role(connection)


def _require_pgvector(connection: Connection) -> None:
    """Create the pgvector extension if it is missing, and raise unless it is new enough."""
    try:
        connection.execute(SQL["create_pgvector"])
    except (errors.InsufficientPrivilege, errors.FeatureNotSupported, errors.UndefinedFile):
        raise RefdeskError(
            "This database lacks pgvector. Have its administrator install pgvector 0.8 or newer "
            "and run in it: CREATE EXTENSION vector;"
        ) from None
    if connection.execute(SQL["pgvector_version"]).fetchall()[0].version < [0, 8]:
        raise RefdeskError("Refdesk needs pgvector 0.8 or newer. Run: ALTER EXTENSION vector UPDATE;")


def _require_reader_role(connection: Connection) -> None:
    """Create the role that scopes read under, and raise unless row-level security binds it."""
    try:
        connection.execute(SQL["create_reader_role"])
    except errors.InsufficientPrivilege:
        raise RefdeskError(
            "Refdesk answers questions under the role refdesk_reader, which it may not create or use. "
            "Have the database's administrator run: CREATE ROLE refdesk_reader NOLOGIN; "
            f'GRANT refdesk_reader TO "{connection.info.user}";'
        ) from None
    if connection.execute(SQL["reader_bypasses_policies"]).fetchall()[0].bypasses:
        raise RefdeskError(
            "The role refdesk_reader bypasses row-level security. Have the database's administrator run: "
            "ALTER ROLE refdesk_reader NOSUPERUSER NOBYPASSRLS;"
        )
