"""`refdesk report`: gathering the figures on use and unanswered questions."""

from pathlib import Path

from core.audit import log as audit
from core.audit.fetches import fetches
from core.audit.gaps import gaps
from core.audit.llm_usage import llm_usage
from core.audit.usage import start_of, usage
from core.errors import UsageError
from core.language.wording import count
from core.oversight.status import unreadable_documents
from refdesk.cli.operator import operator_entry, scope_of_operator
from refdesk.cli.terminal import err, say
from refdesk.report.run import render_page
from refdesk.runtime.installation import Installation


def report(installation: Installation, days: int, output: Path) -> None:
    """Write the HTML report on the last `days` days to a file that only its owner can read."""
    if output.is_dir() or not output.parent.is_dir():
        raise UsageError(f"--output: {output} is not a file in a folder that exists.")
    settings, since = installation.settings(), start_of(days)
    with installation.database() as database, err.status("Grouping the unanswered questions"):
        audit.expire(database, settings)
        audit.record(database, operator_entry("report", text=count(days, "day")))
        used = usage(database, since)
        found = gaps(database, settings, since, scope=scope_of_operator(database))
        unreadable = unreadable_documents(database, settings)
        llm, taken = llm_usage(database, since), fetches(database, since, settings.api.documents_per_hour)
        html = render_page(settings.organization.domains[0], used, found, unreadable, llm, taken)
    output.touch(mode=0o600)
    output.write_text(html, encoding="utf-8")
    say(f"Wrote {output}: {count(used.total.questions, 'question')} in {count(days, 'day')}.")
    say("It may name restricted documents, so take care whom you pass it to.", "dim")
