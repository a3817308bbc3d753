"""`refdesk up` and `down`, and the three roles that `up` combines: `bot`, `worker` and `scheduler`."""

import logging
import os
import signal
import threading
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

import psycopg
from filelock import FileLock, Timeout

from core.database import Database, unreachable
from core.errors import RefdeskError, UsageError
from ingest import loop, tasks
from refdesk import chat
from refdesk.installation import Installation
from refdesk.services import daemon
from refdesk.services.home import open_home
from refdesk.terminal import say
from refdesk.workers import REFDESK, Workers, when_parent_ends

_UP = "Refdesk is up. `refdesk down` stops it."
log = logging.getLogger(__name__)


def up(installation: Installation) -> None:
    has_platform = chat.has_platform(installation)
    pid_file = open_home(installation.home) / "up.pid"
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(installation.home / "up.lock", timeout=1))
        except Timeout:
            raise RefdeskError("Refdesk is already up. `refdesk down` stops it.") from None
        pid_file.write_text(str(os.getpid()))
        stack.callback(pid_file.unlink, missing_ok=True)
        database = stack.enter_context(installation.database())
        schedule = stack.enter_context(_scheduling(installation, database))
        if has_platform:
            stack.enter_context(chat.serving(installation, database))
        else:
            log.warning("%s, so only the workers and the scheduler run.", chat.NO_PLATFORM)
        workers = stack.enter_context(closing(Workers(installation)))

        def tick() -> None:
            workers.ensure(tasks.ROLES)
            schedule()

        log.info(_UP)
        _until_stopped(installation, tick)


def up_in_background(installation: Installation) -> None:
    chat.has_platform(installation)
    log_file = open_home(installation.home) / "up.log"
    log_file.touch()
    before = log_file.stat().st_size

    def said() -> str:
        return log_file.read_bytes()[before:].decode(errors="replace")

    command = [*REFDESK, "up", "--config", str(installation.config)]
    daemon.start("Refdesk", command, log_file, lambda: _UP in said(), 1800, env=installation.environment)
    say(f"{said()}Its log is {log_file}.")


def down(installation: Installation) -> None:
    if not installation.home.is_dir():
        say(f"Nothing runs in {installation.home}.")
        return
    # The lock shows that the process is alive, and so that its number is not some other's by now.
    try:
        with FileLock(installation.home / "up.lock", timeout=0):
            pass
    except Timeout:
        daemon.stop(daemon.find(installation.home / "up.pid"))
    installation.stop_services()
    say("Refdesk is down.")


def bot(installation: Installation) -> None:
    if not chat.has_platform(installation):
        raise UsageError(f"{chat.NO_PLATFORM}. For a local trial of Teams, set teams.trial = true.")
    with installation.database() as database, chat.serving(installation, database):
        _until_stopped(installation, lambda: None)


def scheduler(installation: Installation) -> None:
    with installation.database() as database, _scheduling(installation, database) as schedule:
        _until_stopped(installation, schedule)


def worker(installation: Installation) -> None:
    with installation.database(), closing(Workers(installation)) as workers:
        workers.ensure(tasks.ROLES)
        _until_stopped(installation, lambda: workers.ensure(tasks.ROLES))


def child_worker(installation: Installation, role: tasks.Role) -> None:
    name = f"{role}@{uuid.uuid4().hex[:12]}"
    with installation.database() as database:
        when_parent_ends(lambda: tasks.withdraw_worker(database, name))
        tasks.run_worker(tasks.create_app(installation.redis_url()), database, installation.settings, role, name)


@contextmanager
def _scheduling(installation: Installation, database: Database) -> Iterator[Callable[[], None]]:
    with tasks.create_app(installation.redis_url()) as app:

        def schedule() -> None:
            settings = installation.settings()
            loop.request_due_runs(database, settings)
            loop.dispatch(app, database, settings)

        yield schedule


def _until_stopped(installation: Installation, tick: Callable[[], None]) -> None:
    """Repeat until SIGTERM or Ctrl-C. An outage is logged once and waited out, and local servers are restarted."""
    stopping = threading.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, lambda *_: stopping.set())
    trouble = ""
    while not stopping.wait(2 if trouble else loop.TICK_SECONDS):
        try:
            tick()
            trouble = ""
        except (RefdeskError, psycopg.OperationalError) as error:
            earlier, trouble = trouble, str(unreachable(error) if isinstance(error, psycopg.Error) else error)
            if trouble != earlier:
                log.error("%s", trouble)
            with suppress(RefdeskError):
                installation.database_url()
                installation.redis_url()
