"""A circuit breaker for each model server, so that questions do not wait for one that is down."""

import logging
import threading
from collections.abc import Callable
from typing import TypeVar

from core.errors import cause_of
from core.models.remote.client import ServerError
from core.settings.model_servers import ModelServer

Result = TypeVar("Result")
_CHECK_SECONDS = 15.0
_LONGEST_PAUSE = 600.0
_lock = threading.Lock()
_breakers: dict[str, "Breaker"] = {}
log = logging.getLogger(__name__)


class Breaker:
    """After a failure it lets no call through, until a check in the background has passed."""

    def __init__(self, server: ModelServer) -> None:
        self.server = server
        self.is_down = False
        self.outages = 0
        self.last_error = ""
        self._retired = threading.Event()

    def call(self, work: Callable[[], Result], *, check: Callable[[], object], meanwhile: str) -> Result | None:
        """Return the work's result, or None if the server is down or fails now.

        `check` must send no question and no document. `meanwhile` tells the log what happens without the server.
        """
        if self.is_down:
            return None
        try:
            return work()
        except ServerError as error:
            with _lock:
                if not self.is_down:
                    self.is_down, self.last_error = True, str(error)
                    self.outages += 1
                    log.warning("%s Until it works again, %s.", error, meanwhile)
                    threading.Thread(target=self._await_recovery, args=(check, error.wait), daemon=True).start()
            return None

    def retire(self) -> None:
        """Stop checking a server that the settings no longer name."""
        self._retired.set()

    def _await_recovery(self, check: Callable[[], object], wait: float) -> None:
        while not self._retired.wait(min(max(wait, _CHECK_SECONDS), _LONGEST_PAUSE)):
            try:
                check()
            except Exception as error:
                wait = error.wait if isinstance(error, ServerError) else 0
                if (cause := cause_of(error)) != self.last_error:
                    self.last_error = cause
                    log.warning("%s", cause)
            else:
                log.warning("The server at %s (%s) works again.", self.server.endpoint, self.server.table)
                self.is_down = False
                return


def breaker_of(server: ModelServer) -> Breaker:
    """Return this process's breaker for a server. A change of its settings starts a new one."""
    with _lock:
        breaker = _breakers.get(server.table)
        if breaker and breaker.server == server:
            return breaker
        _retire(server.table)
        return _breakers.setdefault(server.table, Breaker(server))


def breakers() -> list[Breaker]:
    """Return the breakers of the servers that this process has called."""
    with _lock:
        return list(_breakers.values())


def retire_others(*servers: ModelServer | None) -> None:
    """Stop checking every server but these, which are the ones that the settings name."""
    with _lock:
        for table in _breakers.keys() - {server.table for server in servers if server}:
            _retire(table)


def _retire(table: str) -> None:
    if breaker := _breakers.pop(table, None):
        breaker.retire()
