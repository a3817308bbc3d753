"""A Redis of Refdesk's own, on a Unix socket inside the home. It saves nothing: it carries only task messages."""

import socket
from pathlib import Path

from filelock import FileLock

from refdesk.services import daemon
from refdesk.services.home import open_home, short_path
from refdesk.services.programs import programs


def start(home: Path) -> str:
    """Start the server unless it runs, and give its URL."""
    path = short_path(open_home(home)) / "redis.sock"
    with FileLock(home / "redis.lock"):
        if not _accepts(path):
            settings = {
                "port": "0",
                "unixsocket": str(path),
                "unixsocketperm": "600",
                "save": "",
                "pidfile": "redis.pid",
            }
            command = [
                str(programs() / "redis-server"),
                *(x for name, v in settings.items() for x in (f"--{name}", v)),
            ]
            environment = daemon.server_environment()
            daemon.start("Redis", command, home / "redis.log", lambda: _accepts(path), 30, cwd=home, env=environment)
    return f"redis+socket://{path}"


def stop(home: Path) -> None:
    daemon.stop(daemon.find(home / "redis.pid", home))


def _accepts(path: Path) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(str(path)) == 0
