"""Celery workers as child processes, which end when this process does."""

import os
import subprocess
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import ExitStack

from core.errors import RefdeskError
from ingest.tasks import Role
from refdesk.installation import Installation

# -P keeps the current folder, which may hold a `core` or a `bot`, off the import path.
REFDESK = (sys.executable, "-P", "-m", "refdesk")


class Workers:
    def __init__(self, installation: Installation, *, max_starts: int | None = None) -> None:
        self._installation = installation
        self._max_starts = max_starts
        self._processes: dict[Role, subprocess.Popen[bytes]] = {}
        self._starts: Counter[Role] = Counter()
        self._stack = ExitStack()

    def ensure(self, roles: Iterable[Role]) -> None:
        """Start a worker for each role, unless the one started earlier still runs."""
        for role in roles:
            if (process := self._processes.get(role)) and process.poll() is None:
                continue
            if process and self._starts[role] == self._max_starts:
                raise RefdeskError(
                    f"The {role} worker keeps stopping (exit code {process.returncode}). Check the machine's memory."
                )
            self._starts[role] += 1
            self._processes[role] = self._stack.enter_context(self._start(role))

    def _start(self, role: Role) -> subprocess.Popen[bytes]:
        installation = self._installation
        servers = {
            "REFDESK_DATABASE_URL": installation.database_url(),
            "REFDESK_REDIS_URL": installation.redis_url(),
        }
        return subprocess.Popen(
            [*REFDESK, "worker", "--config", str(installation.config), "--child", role],
            env=installation.environment | servers,
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )

    def close(self) -> None:
        for process in self._processes.values():
            if process.stdin:
                process.stdin.close()
        self._stack.close()


def when_parent_ends(last_words: Callable[[], object]) -> None:
    """In a child: exit as soon as standard input closes, which also happens if the parent is killed.

    Tasks are repeatable and commit whole, so there is nothing to wait for.
    """

    def wait() -> None:
        try:
            while os.read(0, 1):
                pass
            last_words()
        finally:
            os._exit(0)

    threading.Thread(target=wait, daemon=True).start()
