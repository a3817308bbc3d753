"""`refdesk up` and `down`, and the roles that `up` combines: `bot`, `api`, `worker` and `scheduler`."""

import logging
import os
from contextlib import ExitStack, closing
from functools import partial

from celery import Celery
from filelock import FileLock, Timeout

from core.audit import log as audit
from core.errors import RefdeskError, UsageError
from ingest.workers.broker import connected
from ingest.workers.queues import ROLES, create_app
from ingest.workers.scheduler import dispatch, request_due_runs
from refdesk.cli.terminal import say
from refdesk.monitoring import metrics
from refdesk.monitoring.syncs import SyncLog
from refdesk.runtime import bots
from refdesk.runtime.installation import Installation
from refdesk.runtime.process import Process, running
from refdesk.runtime.workers import REFDESK, Workers
from refdesk.services import daemon
from refdesk.services.home import open_home

_UP = "Refdesk is up. `refdesk down` stops it."
_EXPIRY_SECONDS = 60
log = logging.getLogger(__name__)


def up(installation: Installation) -> None:
    """Run the workers and the scheduler, and the bot and the API if they are set up, until told to stop."""
    has_platform = bots.has_platform(installation)
    pid_file = open_home(installation.home) / "up.pid"
    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(installation.home / "up.lock", timeout=1))
        except Timeout:
            raise RefdeskError("Refdesk is already up. `refdesk down` stops it.") from None
        pid_file.write_text(str(os.getpid()))
        stack.callback(pid_file.unlink, missing_ok=True)
        with running(installation, "up", None, _UP) as process:
            app = _connect_redis(process)
            if has_platform:
                bots.serve(process)
            if installation.settings().api.enabled:
                _add_api(process)
            elif not has_platform:
                log.warning("%s, so only the workers and the scheduler run.", bots.NO_PLATFORM)
            _add_workers(process)
            _add_scheduler(process, app)


def up_in_background(installation: Installation) -> None:
    """Start `refdesk up` as a daemon, and wait until its log says that it is up."""
    # This raises if a platform is set up only in part, which is better said here than in the log.
    bots.has_platform(installation)
    log_file = open_home(installation.home) / "up.log"
    log_file.touch()
    before = log_file.stat().st_size

    def new_log_text() -> str:
        return log_file.read_bytes()[before:].decode(errors="replace")

    command = [*REFDESK, "up", "--config", str(installation.config)]
    daemon.start("Refdesk", command, log_file, lambda: _UP in new_log_text(), 1800, env=installation.environment)
    say(f"{new_log_text()}Its log is {log_file}.")


def down(installation: Installation) -> None:
    """Stop the process that `up` started, and the local servers."""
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


def bot(installation: Installation, host: str | None, monitoring: str | None) -> None:
    """Answer in Slack and Teams until told to stop."""
    if not bots.has_platform(installation, host):
        raise UsageError(f"{bots.NO_PLATFORM}. For a local trial of Teams, set teams.trial = true.")
    with running(installation, "bot", monitoring, "The bot is up.") as process:
        bots.serve(process, host)


def api(installation: Installation, host: str | None, port: int | None, monitoring: str | None) -> None:
    """Serve the HTTP API and MCP until told to stop."""
    with running(installation, "api", monitoring, "The API is up.") as process:
        _add_api(process, host, port)
        # There may be no scheduler to do this.
        process.every(_EXPIRY_SECONDS, lambda: audit.expire(process.database, installation.settings()))


def scheduler(installation: Installation, monitoring: str | None) -> None:
    """Run the scheduler until told to stop."""
    with running(installation, "scheduler", monitoring, "The scheduler is up.") as process:
        _add_scheduler(process, _connect_redis(process))


def worker(installation: Installation, monitoring: str | None) -> None:
    """Keep a listing and an indexing worker running, as child processes, until told to stop."""
    with running(installation, "worker", monitoring, "The workers are up.") as process:
        _connect_redis(process)
        _add_workers(process)


def _connect_redis(process: Process) -> Celery:
    """Return a Celery app that closes with the process, and add Redis to the readiness checks."""
    app = process.stack.enter_context(create_app(process.installation.redis_url()))

    def is_reachable() -> bool:
        with connected(app):
            return True

    process.health.ready["redis"] = is_reachable
    return app


def _add_api(process: Process, host: str | None = None, port: int | None = None) -> None:
    """Have the process serve the API and MCP. Their libraries are slow to import, and no other role needs them."""
    from refdesk.runtime.api import serve

    serve(process, host, port)


def _add_workers(process: Process) -> None:
    """Have the process keep its child workers running, and report their health and metrics."""
    workers = process.stack.enter_context(closing(Workers(process.installation)))
    process.health.alive["workers"] = workers.are_responsive
    process.health.add_metrics(partial(metrics.worker_metrics, workers))
    process.ticks.append(partial(workers.ensure, ROLES))


def _add_scheduler(process: Process, app: Celery) -> None:
    """Have the process request and dispatch syncs, log their ends, and expire the audit log."""
    installation, url = process.installation, process.installation.database_url()

    def schedule() -> None:
        settings = installation.settings()
        request_due_runs(process.database, settings)
        dispatch(app, process.database, settings)

    process.health.add_metrics(lambda: metrics.installation_metrics(url, installation.settings()))
    process.every(1, SyncLog(process.database).write)
    process.ticks.append(schedule)
    # The bot does this too, but there may be none.
    process.every(_EXPIRY_SECONDS, lambda: audit.expire(process.database, installation.settings()))
