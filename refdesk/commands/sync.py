"""`refdesk sync`: requesting syncs, waiting for them, and printing what they did."""

import time
from contextlib import closing
from typing import Any

from core.audit import log as audit
from core.db.database import Database
from core.errors import UsageError
from core.language.wording import count
from core.models.threads import model_threads
from core.oversight.status import SourceStatus, status
from core.runs import Run, read_runs, request_runs
from ingest.sync import maintenance
from ingest.sync.retiring import retire_sources
from ingest.workers.queues import Role, create_app, live_workers
from ingest.workers.scheduler import TICK_SECONDS, dispatch, has_documents
from refdesk.cli.operator import operator_entry
from refdesk.cli.progress import SyncProgress
from refdesk.cli.terminal import complain, err, name_item, print_json, say, warn
from refdesk.runtime.installation import Installation
from refdesk.runtime.workers import Workers

_COUNTS = ("added", "updated", "removed", "unchanged")
_WORTH_A_SECOND_WORKER = 100


def sync(
    installation: Installation,
    names: list[str],
    *,
    full: bool,
    allow_shrink: bool,
    as_json: bool,
    allow_older: bool = False,
) -> int:
    """Sync the named sources, or all, print the outcome, and return the exit code.

    The code is 2 for wrong settings, 1 for another failed sync, and 3 if only some items failed.
    """
    settings = installation.settings()
    sources = settings.select(names)
    with installation.database() as database:
        given = {"--full": full, "--allow-shrink": allow_shrink, "--allow-older": allow_older}
        flags = [flag for flag, is_given in given.items() if is_given]
        audit.expire(database, settings)
        audit.record(database, operator_entry("sync", text=" ".join([*sources, *flags])))
        retire_sources(database, settings, delete=allow_shrink and not names)
        ids = request_runs(
            database, sources, by="sync", reread=full, allow_shrink=allow_shrink, allow_older=allow_older
        )
        runs = wait_for_runs(installation, database, ids)
        # No worker may be left running to do this.
        with err.status("Packing the index"):
            maintenance.maintain_all(database)
        found = status(database, settings)
    if as_json:
        print_json({"sources": {run.source: _to_json(run, found[run.source]) for run in runs}})
    for run in runs:
        if not as_json and run.listed:
            _show_run(run, found[run.source])
    for name, outcome in found.items():
        if name not in settings.sources or any(run.source == name and not run.error for run in runs):
            for warning in _warnings_of(outcome):
                warn(f"{name}: {warning}")
            if outcome.unreadable:
                warn(f"{name}: Nobody can read {count(outcome.unreadable, 'document')}. `refdesk status` says why.")
    for error in dict.fromkeys(run.error for run in runs if run.error):
        complain(f"{', '.join(run.source for run in runs if run.error == error)}: {error}")
    if not found:
        raise UsageError(f"{installation.config} names no source. Add a [sources.NAME] table.")
    if any(run.error for run in runs):
        return 2 if any(run.wrong_settings for run in runs) else 1
    return 3 if any(found[run.source].failed for run in runs) else 0


def wait_for_runs(installation: Installation, database: Database, ids: list[int]) -> list[Run]:
    """Drive the runs to their end, with workers of our own where none is running."""
    settings = installation.settings()
    # A first sync is sure to need an indexing worker, which can start while the listing runs.
    early: set[Role] = set() if has_documents(database) or "indexing" in live_workers(database) else {"indexing"}
    with (
        create_app(installation.redis_url()) as app,
        closing(Workers(installation, max_starts=5)) as workers,
        closing(Workers(installation)) as second,
        SyncProgress() as progress,
    ):
        while True:
            missing = dispatch(app, database, settings)
            workers.ensure(missing | early if "listing" in missing else missing)
            runs = read_runs(database, ids)
            if all(run.finished for run in runs):
                return runs
            # A worker reads one document at a time, on one core.
            has_much_left = sum(run.items_left for run in runs) >= _WORTH_A_SECOND_WORKER
            if has_much_left and workers.starts["indexing"] and not second.starts and model_threads() > 1:
                second.ensure(["indexing"])
            progress.update(runs)
            time.sleep(TICK_SECONDS)


def _warnings_of(outcome: SourceStatus) -> list[str]:
    """Return a source's warnings, with the one about its age if there is one."""
    return [*outcome.warnings, *filter(None, [outcome.age_warning])]


def _to_json(run: Run, outcome: SourceStatus) -> dict[str, Any]:
    """Return what `--json` prints for one source's run."""
    counts = {name: getattr(run, name) for name in (*_COUNTS, "embedded")}
    return counts | {
        "failed": outcome.failed if run.listed else [],
        "hidden": outcome.hidden,
        "warnings": _warnings_of(outcome),
        "error": run.error,
    }


def _show_run(run: Run, outcome: SourceStatus) -> None:
    """Print what a run changed, and the items that failed."""
    counts = [f"{getattr(run, name):,} {name}" for name in _COUNTS]
    if outcome.failed:
        counts.append(f"{len(outcome.failed):,} failed")
    say(f"{run.source}: {', '.join(counts)}; {count(run.embedded, 'passage')} embedded")
    for failure in outcome.failed:
        say(f"{name_item(failure.id, failure.title)}: {failure.reason}", "red", indent=2)
