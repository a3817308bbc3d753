"""`refdesk audit` and `erase`: printing the audit log, and erasing a person from it."""

import csv
import io
import re
import sys
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Any

from pydantic import TypeAdapter

from core.audit import log as audit
from core.audit.export import FIELDS, Filter, Referenced, entries
from core.errors import UsageError
from core.gate.readers import addresses_of
from core.language.text import clean
from core.language.wording import count
from core.llm.types import Usage
from core.settings.values import Interval
from core.tokens.store import tokens_of
from refdesk.cli.addresses import address_in
from refdesk.cli.operator import operator_entry
from refdesk.cli.terminal import print_json, say, warn
from refdesk.runtime.installation import Installation

# A spreadsheet that splits at semicolons or tabs starts cells in the middle of ours, and so do its line breaks.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[\s\"]*[=+\-@\uff1d\uff0b\uff0d\uff20])")


def export(
    installation: Installation,
    *,
    person: str | None,
    document: str | None,
    since: str | None,
    until: str | None,
    as_csv: bool,
) -> None:
    """Print the entries that fit the filters, as JSON Lines or CSV, and log that this was done."""
    if document is not None and not document.strip():
        raise UsageError("--document needs an id, a link, a title or SOURCE:ID.")
    wanted = Filter(
        person=None if person is None else address_in(person, "--person: "),
        document=document,
        since=_parse_time(since, "--since"),
        until=_parse_time(until, "--until", end_of_day=True),
    )
    if wanted.since and wanted.until and wanted.since >= wanted.until:
        raise UsageError("--since must be earlier than --until.")
    with installation.database() as database:
        audit.expire(database, installation.settings())
        found, entry = entries(database, wanted), None
        try:
            show = _csv_printer() if as_csv else print_json
            for entry in found:
                show(entry)
        finally:
            # Last, so that it is not part of what it records, and also if the pipe is closed early.
            audit.record(database, operator_entry("audit", person=wanted.person))
    if not entry:
        warn("The audit log is empty." if wanted == Filter() else "No entry fits.")


def erase(installation: Installation, person: str) -> None:
    """Delete a person's questions and votes, and say how many questions there were."""
    address = address_in(person)
    with installation.database() as database:
        with database.snapshot() as connection:
            addresses = addresses_of(connection, [address])
        tokens = tokens_of(database, addresses)
        erased, answers = audit.erase(database, operator_entry("erase"), address)
    if erased:
        say(f"Erased {count(erased, 'question')} of {address}, and their votes. Backups and earlier exports keep them.")
    else:
        say(f"No question of {address} is stored.")
    if tokens:
        say(f"Revoked {count(len(tokens), 'personal token')}.")
    if answers:
        say(f"Took their name off {count(answers, 'verified answer')}, for review. See `refdesk verified list`.")


def _parse_time(text: str | None, flag: str, *, end_of_day: bool = False) -> datetime | None:
    """Return the time that a flag names: an ISO date or time, in UTC by default, or an age such as 7d.

    With `end_of_day`, a date without a time means the midnight that ends it.
    """
    if text is None:
        return None
    try:
        if text.endswith(("s", "m", "h", "d")):
            return datetime.now(UTC) - TypeAdapter[timedelta](Interval).validate_python(text)
        time = datetime.fromisoformat(text)
        if end_of_day and len(text) <= len("2026-01-31"):
            time += timedelta(days=1)
    except (ValueError, OverflowError):
        raise UsageError(f'{flag}: "{text}" is not a time such as 2026-01-31, 2026-01-31T14:00 or 7d.') from None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def _csv_printer() -> Callable[[dict[str, Any]], None]:
    """Print the CSV header, and return a function that prints one entry with its formulas disarmed."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    # Without the byte order mark, Excel takes the file for the system's own code page.
    print("\ufeff", end="")
    writer = csv.writer(sys.stdout)
    writer.writerow(FIELDS)
    return lambda entry: writer.writerow(_FORMULA.sub("'", clean(_cell_text(value))) for value in entry.values())


def _cell_text(value: object) -> str:
    """Return the text of a CSV cell for one of an entry's values."""
    match value:
        case None | Usage(calls=0):
            return ""
        case list():
            return "\n".join(map(_cell_text, value))
        case datetime():
            return f"{value:%Y-%m-%dT%H:%M:%SZ}"
        case Usage():
            return "\n".join(f"{name}: {number}" for name, number in vars(value).items())
        case Referenced(id=None):
            return f"no longer stored ({value.reference})"
        case Referenced():
            return f"{value.title} ({value.source}:{value.id})"
    return str(value)
