"""The commands in chat. An admin's are checked on every use, recorded, and answered in private."""

import logging
import re

from bot import reports
from bot.platform import Kind, Post
from bot.turn import MENTION, Turn
from core.access import fold, is_address
from core.audience import Account
from core.errors import UsageError
from core.explain import Explanation, explain
from core.queries import Queries
from core.runs import request_runs, running_runs

SQL = Queries("bot", "commands")
_COMMAND = re.compile(
    r"/?(?:refdesk\b\s*)?(?:(?P<help>(?:help|what can you do|who are you)?[?!]?)|(?P<status>status)"
    r"|(?P<resync>resync)(?:\s+(?P<source>[\w-]+))?"
    r"|why\s+(?P<person><@[^<>]+>|[^\s@]+@[^\s@]+\.\w+)\s+(?P<document>\S.*))",
    re.IGNORECASE | re.DOTALL,
)
_EXPLAINED = 3
_SHOWN_GRANTS = 10
log = logging.getLogger(__name__)


def is_command(text: str) -> bool:
    """Only when all of the text fits a command's form. Anything else is a question."""
    return _COMMAND.fullmatch(text.strip()) is not None


def run_command(turn: Turn) -> None:
    command = _COMMAND.fullmatch(turn.message.text.strip())
    assert command
    if command["help"] is not None:
        turn.reply(Post(reports.help_text(turn, admin=turn.message.kind is Kind.DIRECT and turn.is_admin)))
        return
    name = "status" if command["status"] else "resync" if command["resync"] else "why"
    turn.database.run(SQL["record"], id=turn.id, address=turn.reader.address, allowed=turn.is_admin)
    log.info("Message %s: %s by %s was %s.", turn.id, name, turn.message.sender, "run" if turn.is_admin else "refused")
    if not turn.is_admin:
        words = f"Only Refdesk's admins can use {name}. Please contact {turn.contact}."
    elif name == "status":
        words = reports.health(turn)
    elif name == "resync":
        words = _resync(turn, command["source"])
    else:
        words = _why(turn, command["person"], command["document"].strip())
    turn.reply_privately(Post(words))


def _resync(turn: Turn, source: str | None) -> str:
    named = [name for name in turn.settings.sources if source and fold(name) == fold(source)]
    try:
        sources = turn.settings.select(named or [source] if source else [])
    except UsageError as error:
        return str(error)
    if not sources:
        return "The settings name no source to sync."
    running = running_runs(turn.database, sources)
    new = [name for name in sources if name not in running]
    runs = sorted([*running.values(), *request_runs(turn.database, new, by=str(turn.reader.address))])
    key = f"report:{turn.message.sender}:{runs}"
    turn.database.run(SQL["await_runs"], id=turn.id, key=key, runs=runs)
    said = [f"Starting a sync of {', '.join(new)}."] if new else []
    said += [f"A sync of {', '.join(running)} is already under way."] if running else []
    return " ".join([*said, "I will tell you when it ends."])


def _why(turn: Turn, person: str, document: str) -> str:
    if mention := MENTION.fullmatch(person):
        account = turn.platform.account(turn.message, mention[1])
    elif is_address(fold(person)):
        account = Account(person)
    else:
        return f"{person} is no mention and no email address."
    found = explain(turn.database, turn.settings, account, document.strip("\"'“”"), seen_by=turn.account)
    if not found:
        return (
            "No document that you can read has that title, link or id. "
            "Whoever runs Refdesk can check any document with the command refdesk why."
        )
    return "\n\n".join(_explanation(fold(account.address or ""), each) for each in found[:_EXPLAINED])


def _explanation(address: str, found: Explanation) -> str:
    verdict = "can" if found.allowed else "cannot"
    lines = [f'{address or "That account"} {verdict} read "{found.document.title}".', found.standing(address)]
    for clause in found.clauses:
        more = len(clause.details) - _SHOWN_GRANTS
        details = [*clause.details[:_SHOWN_GRANTS], *([f"and {more} more"] if more > 0 else [])]
        lines += [f"{'Met' if clause.met else 'Not met'}: {clause.origin}", *(f"• {detail}" for detail in details)]
    return "\n".join(lines)
