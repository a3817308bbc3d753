"""The life of a process that runs until it is told to stop."""

import logging
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field

import psycopg

from bot.http import listen
from core.db.database import Database, connect, unreachable
from core.errors import RefdeskError, UsageError
from ingest.workers.scheduler import TICK_SECONDS
from refdesk.monitoring.health import Health
from refdesk.monitoring.metrics import model_server_metrics
from refdesk.runtime.installation import Installation, start_log

_STUCK_SECONDS = 300
log = logging.getLogger(__name__)


@dataclass(kw_only=True)
class Process:
    """What the parts of a long-running process share, and where they register their periodic work."""

    installation: Installation
    database: Database
    health: Health
    stack: ExitStack
    """What is to be closed at the end, the latest first."""
    ticks: list[Callable[[], object]] = field(default_factory=list)
    """What is to be done several times a second."""

    def every(self, seconds: float, work: Callable[[], object]) -> None:
        """Run `work` at this interval, from the first tick on. If it fails, it is tried again at the next tick."""
        due = 0.0

        def tick() -> None:
            nonlocal due
            if time.monotonic() >= due:
                work()
                due = time.monotonic() + seconds

        self.ticks.append(tick)


@contextmanager
def running(installation: Installation, role: str, monitoring: str | None, started: str) -> Iterator[Process]:
    """Yield a process for the block to add its parts to, then run them until SIGTERM or Ctrl-C and close them.

    `started` is logged once they run.
    """
    # A plain flag, since a signal may arrive while this thread holds the lock of an Event.
    health, stopping, address = Health(), False, _monitoring_address(installation, monitoring)

    def stop(*_: object) -> None:
        nonlocal stopping
        # A start can take many minutes of downloading, and holds nothing that needs finishing.
        interrupts, stopping = not health.running and not stopping, True
        if interrupts:
            raise SystemExit(0)

    start_log(installation, role)
    health.add_metrics(model_server_metrics)
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, stop)
    if address:
        listen(health, *address, table="monitoring", path="/readyz")
    with ExitStack() as stack:
        database, url = stack.enter_context(installation.database()), installation.database_url()
        health.ready["database"] = lambda: _ping_database(url)
        process = Process(installation=installation, database=database, health=health, stack=stack)
        yield process
        health.running = True
        log.info(started)
        _tick_until(lambda: stopping, process)
        health.running = False
        log.info("Stopping.")
    log.info("Stopped.")


def _monitoring_address(installation: Installation, flag: str | None) -> tuple[str, int] | None:
    """Return the host and port for health and metrics, from `--monitoring` or the settings, or None if off."""
    stated = installation.settings().monitoring
    if flag is None:
        return (stated.host, stated.port) if stated.port else None
    host, _, port = flag.rpartition(":")
    if not (port.isascii() and port.isdigit() and 0 < int(port) < 65536):
        raise UsageError(f'--monitoring: "{flag}" is not a port, or a host and port such as 0.0.0.0:9464.')
    return host.strip("[]") or stated.host, int(port)


def _ping_database(url: str) -> bool:
    """Return True if the database accepts a new connection, and raise an error if not.

    The pool would wait out an outage for longer than a probe does.
    """
    connect(url).close()
    return True


def _tick_until(stopping: Callable[[], bool], process: Process) -> None:
    """Run the process's periodic work until it is told to stop.

    An outage is logged once and waited out, and local servers are restarted.
    """
    trouble, ticked = "", time.monotonic()
    process.health.alive["loop"] = lambda: time.monotonic() - ticked < _STUCK_SECONDS
    while not stopping():
        ticked = time.monotonic()
        try:
            for tick in process.ticks:
                tick()
            if trouble:
                log.info("Work goes on.")
            trouble = ""
        except (RefdeskError, psycopg.OperationalError) as error:
            earlier, trouble = trouble, str(unreachable(error) if isinstance(error, psycopg.Error) else error)
            if trouble != earlier:
                log.error("%s", trouble)
            with suppress(RefdeskError):
                process.installation.database_url()
                process.installation.redis_url()
        time.sleep(2 if trouble else TICK_SECONDS)
