"""A real PostgreSQL and Redis, on which each test gets a database of its own."""

import itertools
import shutil
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

import psycopg

from core.db.database import Database
from core.db.migrate import migrate
from refdesk.services import postgres, redis
from tests.support.company import Company

# The databases are thrown away, so nothing needs to reach the disk, and no vacuum is of any use.
_SETTINGS = {"fsync": "off", "full_page_writes": "off", "autovacuum": "off"}
_IN_MEMORY, _ROOM = Path("/dev/shm"), 4 * 10**9
_numbers = itertools.count()


@contextmanager
def running_servers():
    """Yield the servers, with their files in memory where there is room. Each test's database has 600 of them."""
    has_room = _IN_MEMORY.is_dir() and shutil.disk_usage(_IN_MEMORY).free > _ROOM
    with tempfile.TemporaryDirectory(prefix="refdesk-", dir=_IN_MEMORY if has_room else None) as folder:
        home = Path(folder).resolve()
        try:
            yield Servers(home)
        finally:
            redis.stop(home)
            postgres.stop(home)


class Servers:
    def __init__(self, home):
        self.home = home
        self._created = []
        self._templates = {}
        migrate(postgres.start(home))
        for name, value in _SETTINGS.items():
            self.as_superuser(f"ALTER SYSTEM SET {name} = {value}")
        self.as_superuser("SELECT pg_reload_conf()")
        self.redis_url = redis.start(home)

    def as_superuser(self, statement):
        with psycopg.connect(postgres.url_of(self.home, "postgres", "postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def new_database(self, template="refdesk", owner="refdesk"):
        """Create a copy of the template database, and return its URL."""
        name = f"test_{next(_numbers)}"
        # The default strategy also writes each page to the log, which takes over twice as long.
        self.as_superuser(f"CREATE DATABASE {name} TEMPLATE {template} OWNER {owner} STRATEGY FILE_COPY")
        self._created.append(name)
        return postgres.url_of(self.home, owner, name)

    @contextmanager
    def dropping_new_databases(self):
        """Drop the databases that the block creates, at its end. Those of a whole run would take 15 GB."""
        kept = len(self._created)
        yield
        for name in self._created[kept:]:
            if name not in self._templates.values():
                self.as_superuser(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
        del self._created[kept:]

    @contextmanager
    def company(self, folder, template="refdesk"):
        url = self.new_database(template)
        with closing(Database(url)) as database:
            yield Company(folder, database, {"REFDESK_DATABASE_URL": url, "REFDESK_REDIS_URL": self.redis_url})

    @contextmanager
    def synced_company(self, folder, publish):
        """Yield a company whose sources, which `publish(company)` writes and configures, are synced.

        They are really synced once for each such function. Every company then gets a copy of that database.
        """
        if publish not in self._templates:
            (first := self.home / f"company_{next(_numbers)}").mkdir()
            with self.company(first) as company:
                publish(company)
                company.sync()
                self._templates[publish] = company.database.name
        with self.company(folder, self._templates[publish]) as company:
            publish(company)
            yield company
