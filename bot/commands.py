"""The admin commands in chat."""

import re

from core.audience import Account
from core.database import Database
from core.errors import UsageError
from core.readers import is_admin
from core.runs import request_runs
from core.settings import Settings

_RESYNC = re.compile(r"\s*resync(?:\s+([\w-]+))?\s*", re.IGNORECASE)


def is_command(text: str) -> bool:
    """Only when all of the text fits a command's form. Anything else is a question."""
    return _RESYNC.fullmatch(text) is not None


def run_command(database: Database, settings: Settings, account: Account, text: str) -> str:
    """The reply, which is for the sender alone."""
    with database.snapshot() as connection:
        if not is_admin(connection, settings, account):
            return "Only Refdesk's admins can start a sync."
    try:
        sources = settings.select(text.split()[1:])
    except UsageError as error:
        return str(error)
    if not sources:
        return "The settings name no source to sync."
    request_runs(database, sources, by=str(account.address))
    return f"Starting a sync of {', '.join(sources)}."
