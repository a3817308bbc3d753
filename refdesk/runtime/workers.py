"""Celery workers as child processes, which end when this process does."""

import logging
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterable

from core.errors import RefdeskError
from core.logs import is_logging
from ingest.workers.queues import Role
from refdesk.runtime.installation import Installation
from refdesk.runtime.watchdog import watch_heartbeat

# -P keeps the current folder, which may hold a `core` or a `bot`, off the import path.
REFDESK = (sys.executable, "-P", "-m", "refdesk")
# Celery waits up to about half a minute between two tries to reach Redis.
SILENCE_SECONDS = 60
_START_SECONDS = 60
_STOP_SECONDS = 5
log = logging.getLogger(__name__)


class Workers:
    """One child worker for each role, replaced when it exits or its heartbeat stops."""

    def __init__(self, installation: Installation, *, max_starts: int | None = None) -> None:
        self._installation = installation
        self._max_starts = max_starts
        self._processes: dict[Role, subprocess.Popen[bytes]] = {}
        self._started: dict[Role, float] = {}
        self._last_beat: dict[Role, float] = {}
        self.starts: Counter[Role] = Counter()

    def ensure(self, roles: Iterable[Role]) -> None:
        """Start a worker for each role, unless the one started earlier still runs and takes its work."""
        for role in roles:
            if process := self._processes.get(role):
                if process.poll() is not None:
                    why = f"stopped with the exit code {process.returncode}"
                elif self._is_silent(role) and self._is_past_startup(role):
                    why = "takes no work"
                else:
                    continue
                _stop([process])
                if self.starts[role] == self._max_starts:
                    raise RefdeskError(
                        f"The {role} worker keeps stopping (exit code {process.returncode}). "
                        "Check the machine's memory."
                    )
                log.warning("The %s worker %s, so another is started.", role, why)
            self._start(role)

    def are_responsive(self) -> bool:
        """Tell whether every role has had a recent heartbeat.

        A new worker inherits the silence of the one before, so that replacing a worker hides no lasting fault.
        """
        return not any(map(self._is_silent, list(self._started)))

    def close(self) -> None:
        """Stop all the workers."""
        _stop(list(self._processes.values()))

    def _is_silent(self, role: Role) -> bool:
        """Tell whether this role's last heartbeat is too long ago."""
        return time.monotonic() - self._last_beat[role] > SILENCE_SECONDS

    def _is_past_startup(self, role: Role) -> bool:
        """Tell whether this role's newest worker has sent a heartbeat, or has had long enough to."""
        started = self._started[role]
        return self._last_beat[role] > started or time.monotonic() - started > _START_SECONDS

    def _start(self, role: Role) -> None:
        """Start a worker for this role, and follow its heartbeat."""
        installation = self._installation
        servers = {
            "REFDESK_DATABASE_URL": installation.database_url(),
            "REFDESK_REDIS_URL": installation.redis_url(),
        }
        # Under `refdesk sync`, what a worker says is for a person, not for a log.
        plain = [] if is_logging() else ["--plain"]
        process = self._processes[role] = subprocess.Popen(
            [*REFDESK, "worker", "--config", str(installation.config), "--child", role, *plain],
            env=installation.environment | servers,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=True,
        )
        self.starts[role] += 1
        self._last_beat.setdefault(role, now := time.monotonic())
        self._started[role] = now
        assert process.stdout
        watch_heartbeat(process.stdout, lambda: self._last_beat.update({role: time.monotonic()}))


def _stop(processes: list[subprocess.Popen[bytes]]) -> None:
    """Ask the workers to exit by closing their standard input, and kill those that do not in time."""
    for process in processes:
        assert process.stdin
        process.stdin.close()
    deadline = time.monotonic() + _STOP_SECONDS
    for process in processes:
        try:
            process.wait(max(deadline - time.monotonic(), 0))
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
