"""A real company's handbook as a source, and the `refdesk` command run on it."""

import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from bench import texts
from bench.work import installation_in
from core.db.database import Database
from refdesk.runtime.installation import Installation
from refdesk.runtime.workers import REFDESK

ASKER = "ann@acme.example"


def settings_with(more: str = "", **readers: str) -> str:
    """Return settings with a source on the same files for each name, and its reader. `more` is appended."""
    sources = (
        f'[sources.{name}]\nkind = "folder"\npath = "files"\nreaders = ["{reader}"]\n'
        for name, reader in (readers or {"handbook": "everyone"}).items()
    )
    return "".join(['[organization]\ndomains = ["acme.example"]\n', *sources, more])


def write_pages(folder: Path, pages: list[dict]) -> dict[Path, dict]:
    """Write the pages that are not yet in the folder, and return all of them by their file."""
    files = {folder / "files" / page["_id"]: page for page in pages}
    for file, page in files.items():
        file.parent.mkdir(parents=True, exist_ok=True)
        if not file.exists():
            file.write_text(page["text"], encoding="utf-8")
    return files


def questions(sets: Path, count: int) -> list[str]:
    """Return questions about the handbook's headings, since it has none of its own."""
    lines = (line for page in texts.documents(sets, texts.HANDBOOK) for line in page["text"].splitlines())
    headings = sorted({line.lstrip("# ") for line in lines if line.startswith("## ") and 15 < len(line) < 80})
    chosen = texts.sample(headings, count)
    return [text if text.endswith("?") else f"What should I know about {text.lower()}?" for text in chosen]


@contextmanager
def installed(folder: Path, pages: list[dict]) -> Iterator[tuple[Installation, Database]]:
    """Yield an installation that has these pages as its source, with its servers running, and its database."""
    write_pages(folder, pages)
    with installation_in(folder, settings_with()) as installation, installation.database() as database:
        installation.redis_url()
        yield installation, database


def start(installation: Installation, *arguments: str, before: tuple[str, ...] = (), **more: str) -> subprocess.Popen:
    """Start a `refdesk` command that writes to bench.log. `before` wraps it, and `more` adds to its environment."""
    command = [*before, *REFDESK, *arguments, "--config", str(installation.config)]
    with (installation.home / "bench.log").open("a") as log:
        return subprocess.Popen(command, env=installation.environment | more, stdout=log, stderr=log)


@contextmanager
def started(installation: Installation, *arguments: str, **options) -> Iterator[subprocess.Popen]:
    """Run a `refdesk` command for the length of the block."""
    with start(installation, *arguments, **options) as process:
        try:
            yield process
        finally:
            process.terminate()


def run(installation: Installation, *arguments: str) -> None:
    """Run a `refdesk` command to its end, and exit with its log if it fails."""
    if code := start(installation, *arguments).wait():
        raise SystemExit(f"refdesk {arguments[0]} ended with {code}:\n{(installation.home / 'bench.log').read_text()}")


def wait_until(condition: Callable[[], object], pause: float = 0.05) -> None:
    """Wait until the condition holds."""
    while not condition():
        time.sleep(pause)
