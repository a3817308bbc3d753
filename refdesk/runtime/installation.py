"""One installation of Refdesk: its settings, its secrets, and the servers that it uses."""

import io
import logging
import os
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self

from dotenv import dotenv_values

from core.db.database import Database
from core.db.migrate import migrate
from core.errors import UsageError
from core.logs import log_as
from core.settings.load import load_settings
from core.settings.schema import Settings
from refdesk.files import read_text
from refdesk.services import postgres, redis
from refdesk.services.redis_url import for_celery

log = logging.getLogger(__name__)


class Installation:
    def __init__(self, config: Path, environment: Mapping[str, str]) -> None:
        self.config = config.absolute()
        self.environment = {name: value for name, value in environment.items() if value}
        self.home = Path(self.environment.get("REFDESK_HOME", self.config.parent / ".refdesk")).expanduser().resolve()
        self._settings: Settings | None = None
        self._last_error = ""

    @classmethod
    def find(cls, config: Path | None) -> Self:
        """Return the installation at `--config`, else `REFDESK_CONFIG`, else the current folder.

        The `.env` beside its settings is read too, and the environment outranks it.
        """
        config = config or Path(os.environ.get("REFDESK_CONFIG") or "refdesk.toml").expanduser()
        secrets = config.parent / ".env"
        text = read_text(secrets) if secrets.is_file() else ""
        stated = dotenv_values(stream=io.StringIO(text), interpolate=False)
        saved = {name: value or "" for name, value in stated.items()}
        if saved.get("REFDESK_HOME"):
            saved["REFDESK_HOME"] = str(config.parent / Path(saved["REFDESK_HOME"]).expanduser())
        return cls(config, saved | {name: value for name, value in os.environ.items() if value})

    def settings(self) -> Settings:
        """Return the settings as the file has them now, so that running processes follow edits.

        After a bad edit, the last good settings stay in force.
        """
        try:
            self._settings, self._last_error = load_settings(self.config, self.environment), ""
        except UsageError as error:
            if self._settings is None:
                raise
            if self._last_error != str(error):
                self._last_error = str(error)
                log.warning("%s The earlier settings stay in force.", error)
        return self._settings

    def database_url(self) -> str:
        """Return the database's URL, starting the local PostgreSQL if the environment names none."""
        return self.environment.get("REFDESK_DATABASE_URL") or postgres.start(self.home)

    def redis_url(self) -> str:
        """Return Redis's URL for Celery, starting the local Redis if the environment names none."""
        return for_celery(self.environment.get("REFDESK_REDIS_URL") or redis.start(self.home))

    @contextmanager
    def database(self) -> Iterator[Database]:
        """Open the database, after starting it if it is local, and migrating it. Wrong settings are refused first."""
        self.settings()
        url = self.database_url()
        migrate(url)
        with closing(Database(url)) as database:
            yield database

    def stop_services(self) -> None:
        """Stop the local Redis and PostgreSQL, if they run."""
        redis.stop(self.home)
        postgres.stop(self.home)


def start_log(installation: Installation, role: str) -> None:
    """Start logging under this role's name, in the format that the settings choose."""
    log_as(role, as_json=installation.settings().monitoring.log_format == "json")
