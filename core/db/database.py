"""Connections to PostgreSQL."""

import logging
import select
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any
from weakref import WeakKeyDictionary

import psycopg
from psycopg import sql
from psycopg.conninfo import conninfo_to_dict
from psycopg.rows import namedtuple_row
from psycopg_pool import ConnectionPool

from core.db.queries import Queries
from core.errors import RefdeskError, UsageError, first_line

SQL = Queries("core.db", "database")
Connection = psycopg.Connection[Any]
_TIMEOUT = 10
_TRUSTED_SECONDS = 1
_checked_at: WeakKeyDictionary[Connection, float] = WeakKeyDictionary()
log = logging.getLogger(__name__)


def connect(url: str) -> Connection:
    """Open one connection in autocommit, or raise an error that says why there is none."""
    try:
        conninfo_to_dict(url)
    except psycopg.Error:
        # libpq's own message would repeat the URL with its password.
        raise UsageError(
            "REFDESK_DATABASE_URL is not a PostgreSQL URL such as postgresql://user:password@host/database."
        ) from None
    try:
        return psycopg.connect(url, autocommit=True, row_factory=namedtuple_row, connect_timeout=_TIMEOUT)
    except psycopg.OperationalError as error:
        raise unreachable(error) from None


def unreachable(error: psycopg.OperationalError) -> RefdeskError:
    """Return the error that tells the operator why the database cannot be reached."""
    return RefdeskError(
        f"The database cannot be reached: {first_line(error).rstrip('.')}. "
        "Check that PostgreSQL is running, and REFDESK_DATABASE_URL if you set it."
    )


def _configure(connection: Connection) -> None:
    """Set up a new connection of the pool."""
    # A generic plan for a list of ids is slower by orders of magnitude, and JIT costs more than it saves.
    connection.execute("SET plan_cache_mode = force_custom_plan; SET jit = off; SET TimeZone = 'UTC'")


def _configure_without_text(connection: Connection) -> None:
    """Set up a new connection so that it reads titles and text only in a scope, or warn that this is not allowed."""
    _configure(connection)
    if connection.execute(SQL["may_mask"]).fetchall()[0].allowed:
        connection.execute(SQL["mask_text"])
    else:
        log.warning(
            "The bot's own queries are not kept from titles and text. Have the database's administrator run: "
            'GRANT TEMPORARY ON DATABASE "%s" TO "%s";',
            connection.info.dbname,
            connection.info.user,
        )


def _check(connection: Connection) -> None:
    """Raise if a pooled connection is broken, so that the pool hands out another.

    A server that ends a connection writes to it. Only a silent loss takes a round trip to notice, and one a second
    is enough for that.
    """
    unread = select.poll()
    unread.register(connection.fileno(), select.POLLIN)
    now = time.monotonic()
    if unread.poll(0) or now - _checked_at.get(connection, -_TRUSTED_SECONDS) >= _TRUSTED_SECONDS:
        ConnectionPool.check_connection(connection)
        _checked_at[connection] = now


class Database:
    """A pool of connections."""

    def __init__(self, url: str, *, with_text: bool = True, timeout: float = _TIMEOUT) -> None:
        self._url = url
        self._pool: ConnectionPool[Connection] = ConnectionPool(
            url,
            kwargs={"autocommit": True, "row_factory": namedtuple_row, "connect_timeout": _TIMEOUT},
            configure=_configure if with_text else _configure_without_text,
            check=_check,
            min_size=1,
            max_size=10,
            timeout=timeout,
            # The pauses between attempts double, so a long outage would otherwise be followed by as long a wait.
            reconnect_timeout=_TIMEOUT / 2,
            open=True,
        )

    @cached_property
    def name(self) -> str:
        with self._pool.connection() as connection:
            return connection.info.dbname

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        with self._pool.connection() as connection, connection.transaction():
            yield connection

    @contextmanager
    def snapshot(self, shared: str | None = None) -> Iterator[Connection]:
        """Open a read-only transaction that sees the database at one moment: now, or that of a shared snapshot."""
        with self.transaction() as connection:
            start = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ READ ONLY"
            joining = sql.SQL("{}; SET TRANSACTION SNAPSHOT {}").format(sql.SQL(start), shared)
            connection.execute(joining if shared else start, prepare=False)
            yield connection

    def without_text(self, timeout: float = _TIMEOUT) -> "Database":
        """Open another pool, in which a query for a document's title or text fails unless it runs in a scope.

        `timeout` is how many seconds a query waits for a connection.
        """
        return Database(self._url, with_text=False, timeout=timeout)

    def session(self) -> Connection:
        """Open a connection outside the pool, for locks and settings that must end when it is closed."""
        return connect(self._url)

    def run(self, query: str, **parameters: Any) -> list[Any]:
        """Run one statement, which commits by itself, and return its rows."""
        with self._pool.connection() as connection:
            cursor = connection.execute(query, parameters)
            return cursor.fetchall() if cursor.description is not None else []

    def close(self) -> None:
        self._pool.close()


def copy_rows(connection: Connection, statement: str, rows: Iterable[Sequence[Any]]) -> None:
    """Send rows to a COPY statement."""
    with connection.cursor().copy(statement) as copy:
        for row in rows:
            copy.write_row(row)


def array_of(ids: Iterable[int]) -> str:
    """Return the ids as a PostgreSQL array literal. The driver is slow to convert a long list."""
    return "{" + ",".join(map(str, ids)) + "}"
