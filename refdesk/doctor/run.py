"""`refdesk doctor`: running the checks in order, and printing what they found."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import cache, partial

from rich.text import Text

from bot.slack.additions import arrived_events
from core.db.database import Database
from core.language.wording import count
from core.oversight.status import SourceStatus, status
from refdesk.cli.terminal import print_json, say
from refdesk.doctor import api, local, model_servers, servers, services, sources
from refdesk.doctor.finding import Finding, run_check
from refdesk.runtime.installation import Installation

_STYLES = {"ok": "green", "warning": "yellow", "failed": "bold red", "skipped": "dim"}


def doctor(installation: Installation, *, as_json: bool) -> int:
    """Run and print every check, and return the exit code: 2 for wrong settings, 1 for another failure."""
    findings: dict[str, Finding] = {}
    for name, check in _checks(installation, findings):
        found = findings[name] = run_check(check)
        if not as_json:
            say(Text.assemble((f"{found.status:8}", _STYLES[found.status]), (name, "bold")))
            say(found.message, indent=8)
    tally = Counter(found.status for found in findings.values())
    if as_json:
        print_json({"ok": not tally["failed"], "checks": [{"name": n} | vars(found) for n, found in findings.items()]})
    else:
        say(f"\n{count(tally['failed'], 'failure')} and {count(tally['warning'], 'warning')}.")
    if findings["settings"].status == "failed":
        return 2
    return 1 if tally["failed"] else 0


def _checks(installation: Installation, findings: dict[str, Finding]) -> Iterator[tuple[str, Callable[[], Finding]]]:
    """Yield the name and the function of each check.

    The caller adds each result to `findings` before it takes the next, so a check can depend on earlier ones.
    """
    yield "settings", partial(local.settings, installation)
    if findings["settings"].status == "failed":
        return
    settings = installation.settings()
    with ExitStack() as stack:

        @cache
        def database() -> Database:
            return stack.enter_context(installation.database())

        @cache
        def synced() -> dict[str, SourceStatus]:
            return status(database(), settings) if has_database else {}

        yield "database", lambda: servers.database(database())
        has_database = findings["database"].status != "failed"
        yield "redis", partial(servers.redis, installation)
        skipped = Finding("skipped", "This check needs the database.")
        yield "workers", lambda: servers.workers(database()) if has_database else skipped
        yield "models", partial(local.models, settings)
        if embedding := settings.models.embedding_server:
            check = partial(model_servers.embedding_server, settings.models, embedding)
            yield embedding.table, lambda: check(database() if has_database else None)
        if rerank := settings.models.rerank_server:
            yield rerank.table, partial(model_servers.rerank_server, settings.models, rerank)
        yield "extraction", local.extraction
        yield "directory", partial(sources.directory, settings)
        for name, source in settings.sources.items():
            yield f"sources.{name}", partial(sources.source, name, source, synced)
        yield "slack", lambda: services.slack(installation, arrived_events(database()) if has_database else ())
        yield "teams", partial(services.teams, installation)
        yield "llm", lambda: services.language_model(settings, database() if has_database else None)
        yield "api", lambda: api.api(settings, database() if has_database else None)
