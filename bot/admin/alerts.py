"""One message to each admin when a source starts failing, and one when it recovers."""

import logging

from bot.admin.reports import error_for_chat
from bot.contacts import tell_admin
from bot.context import MessageContext
from bot.hand_off.notices import queue_notices
from bot.platform import Post
from core.audit import log as audit
from core.db.database import Database
from core.db.queries import Queries
from core.runs import read_runs
from core.settings.schema import Settings

SQL = Queries("bot.admin", "alerts")
log = logging.getLogger(__name__)


def send_alert(context: MessageContext) -> None:
    """Tell an admin that a source fails or has recovered.

    The message's sender is the admin's address, and its text is the id of the run.
    """
    for run in read_runs(context.database, [int(context.message.text)]):
        words = f"The source {run.source} syncs again."
        if run.state == "failed":
            words = (
                f"The source {run.source} fails to sync, so its text and permissions may fall out of date. "
                f"{error_for_chat(context, run.source, run.error or '')} I will tell you when it recovers."
            )
        context.replied = tell_admin(context, context.message.sender, Post(words))
        if not context.replied:
            log.warning(
                "The admin %s was not told about %s: no account of theirs is known on %s. They can write to the bot.",
                *(context.message.sender, run.source, context.platform.name),
            )


def run_maintenance(database: Database, settings: Settings, platform: str) -> None:
    """Delete expired records, and put any alerts and notices in the inbox. The bot calls this every few seconds."""
    audit.expire(database, settings)
    queue_notices(database, settings, platform)
    if admins := settings.organization.admins:
        database.run(SQL["queue"], platform=platform, sources=list(settings.sources), admins=list(admins))
