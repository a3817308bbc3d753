"""`refdesk backup` and `restore`. A backup is an ordinary archive of pg_dump's."""

import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO

from psycopg import errors, sql

from core.audit.log import record_in
from core.db.database import Connection, connect
from core.db.migrate import migrate, migrations, prepare_server
from core.db.queries import Queries
from core.errors import RefdeskError, UsageError
from refdesk.cli.operator import operator_entry
from refdesk.cli.terminal import err, say
from refdesk.runtime.installation import Installation
from refdesk.services.clients import Clients, clients_for

SQL = Queries("refdesk.commands", "backup")
_OWN_TABLES = {"migration", "access_grant"}
_BOOKKEEPING = {"migration", "worker", "refresh", "roster", "slack_profile", "slack_event"}
_UNCHANGED = "Nothing was changed."


def backup(installation: Installation, name: str) -> None:
    """Dump the database into a new file, or to standard output if the name is "-".

    The database is not migrated first, so a new release can save what an old one left.
    """
    file = Path(name)
    if name == "-" and sys.stdout.isatty():
        raise UsageError("A backup is not text. Name a file, or redirect the output to one.")
    if name != "-" and (file.exists() or not file.parent.is_dir()):
        raise UsageError(f"{file} {'exists' if file.exists() else 'is in no folder that exists'}. Name a new file.")
    installation.settings()
    with connect(url := installation.database_url()) as connection:
        if not _table_names(connection) >= _OWN_TABLES:
            raise RefdeskError("This database holds nothing of Refdesk's. Check REFDESK_DATABASE_URL and REFDESK_HOME.")
        clients = clients_for(url, connection.info.server_version // 10000)
        # Another release's log may have other columns.
        with suppress(errors.UndefinedColumn):
            record_in(connection, operator_entry("backup"))
    if name == "-":
        _dump(clients)
        return
    # Written aside and closed to other accounts, so that a file of this name is always whole.
    with tempfile.TemporaryDirectory(dir=file.parent, prefix=".refdesk-") as folder:
        (draft := Path(folder, file.name)).touch(0o600)
        _dump(clients, f"--file={draft}")
        draft.rename(file)
    say(f"Wrote {file} ({file.stat().st_size / 1e6:,.1f} MB). Whoever reads it reads every document.", console=err)


def restore(installation: Installation, name: str, *, replace: bool) -> None:
    """Load a backup from a file, or from standard input if the name is "-", and migrate it."""
    if name != "-" and not Path(name).is_file():
        raise UsageError(f"There is no file at {name}.")
    installation.settings()
    url = installation.database_url()
    with ExitStack() as stack:
        archive = None if name == "-" else stack.enter_context(Path(name).open("rb"))
        connection = stack.enter_context(connect(url))
        clients = clients_for(url, connection.info.server_version // 10000)
        connection.execute(SQL["lock_out_migrations"])
        _require_restorable(connection, replace=replace)
        prepare_server(connection)
        _load_archive(clients, archive)
    migrate(url)
    with connect(url) as connection:
        tables = sql.SQL(", ").join(map(sql.Identifier, _table_names(connection)))
        connection.execute(sql.SQL(SQL["analyze"]).format(tables=tables))
        record_in(connection, operator_entry("restore"))
    say(
        "Restored. Permissions are as they were at the backup: run `refdesk sync` before the bot, "
        "and repeat any later hide, block or erasure. A backup holds no personal tokens, so make new ones.",
        console=err,
    )


def _table_names(connection: Connection) -> set[str]:
    """Return the names of the database's tables, without those of extensions."""
    return {row.name for row in connection.execute(SQL["tables"])}


def _dump(clients: Clients, *arguments: str) -> None:
    """Run pg_dump, and raise an error with its message if it fails.

    Stored profiles and rosters are left out. So are personal tokens, or a restore would bring back revoked ones.
    """
    left_out = ("--no-unlogged-table-data", "--exclude-table-data=token")
    command = clients.command("pg_dump", "--format=custom", *left_out, *arguments)
    done = subprocess.run(command, env=clients.environment, stderr=subprocess.PIPE)
    if done.returncode:
        raise RefdeskError(f"The backup failed: {_error_message(done.stderr)}.")


def _require_restorable(connection: Connection, *, replace: bool) -> None:
    """Raise an error if the database is another program's, is in use, or holds data that may not be replaced."""
    tables = _table_names(connection)
    if tables and not tables >= _OWN_TABLES:
        raise RefdeskError(f"This database belongs to something else. Give Refdesk one of its own. {_UNCHANGED}")
    queries = (sql.SQL(SQL["has_rows"]).format(table=sql.Identifier(table)) for table in tables - _BOOKKEEPING)
    if not replace and any(connection.execute(query).fetchall()[0].found for query in queries):
        raise RefdeskError(f"This database holds data. To delete it for the backup's, pass --replace. {_UNCHANGED}")
    # A connection that was just closed is still listed for a moment.
    for _ in range(10):
        if not connection.execute(SQL["other_connections"]).fetchall()[0].connections:
            return
        time.sleep(0.1)
    raise RefdeskError(f"This database is in use. Stop every bot, worker and scheduler first. {_UNCHANGED}")


def _load_archive(clients: Clients, archive: IO[bytes] | None) -> None:
    """Replace the database's content with the archive's, by piping pg_restore into psql.

    One transaction drops the old and loads the new. It is committed only if the archive was read to its end. With no
    archive, standard input is read.
    """
    known = f"--set=known_version={len(migrations())}"
    # The details of an error may quote a document.
    psql = clients.command("psql", "--no-psqlrc", "--quiet", "--set=ON_ERROR_STOP=on", "--set=VERBOSITY=terse", known)
    # Only pgvector's owner may comment on it. The grants to the reader role are kept.
    unpack = [str(clients.folder / "pg_restore"), "--no-owner", "--no-comments", "--file=-"]
    with tempfile.TemporaryFile() as stderr:
        with subprocess.Popen(
            psql, env=clients.environment, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, stderr=stderr, bufsize=0
        ) as loading:
            assert loading.stdin
            unpacked = None
            with suppress(BrokenPipeError):
                loading.stdin.write(f"{SQL['begin']}\n{SQL['drop_everything']}\n".encode())
                unpacked = subprocess.run(
                    unpack, env=clients.environment, stdin=archive, stdout=loading.stdin, stderr=subprocess.PIPE
                )
                if not unpacked.returncode:
                    loading.stdin.write(SQL["verify_and_commit"].encode())
        stderr.seek(0)
        # When psql gives up, pg_restore dies of a signal. Its own failures have an exit code.
        if unpacked and unpacked.returncode > 0:
            raise RefdeskError(f"The backup cannot be read: {_error_message(unpacked.stderr)}. {_UNCHANGED}")
        if loading.returncode or not unpacked or unpacked.returncode:
            raise RefdeskError(f"The backup cannot be loaded: {_error_message(stderr.read())}. {_UNCHANGED}")


def _error_message(stderr: bytes) -> str:
    """Return the first line that a PostgreSQL program wrote on standard error, without its prefix."""
    line = stderr.decode(errors="replace").strip().partition("\n")[0]
    return line.rpartition("ERROR:")[2].rpartition("error:")[2].strip().rstrip(".") or "no reason was given"
