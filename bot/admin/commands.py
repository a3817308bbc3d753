"""The commands in chat. An admin's are checked on every use, recorded, and answered in private."""

import logging
import re
from dataclasses import dataclass, replace

from bot import auditing, home
from bot.admin import actions, gaps, reports
from bot.context import MessageContext
from bot.platform import Kind, Message, Post
from bot.verified import commands as verified
from core.access.audience import Audience
from core.audit import log as audit
from core.documents.lookup import find_named
from core.gate.scope import open_scope

_PERSON = r"(?P<person><@[^<>]+>|[^\s@]+@[^\s@]+\.\w+)"
# Keyboards turn two hyphens into a dash.
_UNDO = re.compile(r"\s+(?:--|[\u2013\u2014])undo(?!\S)", re.IGNORECASE)
_FORMS = {
    "help": r"(?:help|what can you do|who are you)?[?!]?",
    "status": r"status",
    "gaps": r"gaps",
    "resync": r"resync(?:\s+(?P<subject>[\w-]+))?",
    "why": rf"why\s+{_PERSON}\s+(?P<subject>\S.*)",
    "hide": r"hide\s+(?P<subject>\S.*)",
    "block": rf"block\s+{_PERSON}",
    "pause": r"pause",
    "verified": verified.FORM,
}
_UNDOABLE = ("hide", "block", "pause")
_PLAINLY_A_NAME = re.compile(r"[\"'“].*[\"'”]|\S+:\S+", re.DOTALL)
log = logging.getLogger(__name__)


@dataclass(frozen=True, kw_only=True)
class Command:
    """A chat command, parsed."""

    name: str
    undo: bool = False
    person: str = ""
    subject: str = ""

    @property
    def action(self) -> str:
        """The command's name in the audit log."""
        if self.name == "verified":
            return f"verified {self.subject.split()[0].lower()}"
        return f"{self.name} --undo" if self.undo else self.name

    @property
    def document(self) -> str:
        """The subject without the quotation marks around it."""
        return self.subject.strip("\"'“”")


def parse(text: str) -> Command | None:
    """Return the command whose form fits all of the text, or None."""
    without_undo, has_undo = _UNDO.subn("", text.strip(), count=1)
    for name, form in _FORMS.items():
        undo = bool(has_undo) and name in _UNDOABLE
        # In an answer's text, --undo is a word like any other.
        if has_undo and not undo and name != "verified":
            continue
        words = without_undo if undo else text.strip()
        if found := re.fullmatch(rf"/?(?:refdesk\b\s*)?{form}", words, re.IGNORECASE | re.DOTALL):
            return Command(name=name, undo=undo, **found.groupdict(""))
    return None


def command_named(message: Message) -> Command | None:
    """Return the command that a message's words spell, without asking the platform or the database.

    A message without words may be a question, in a screenshot or above it.
    """
    return parse(message.text) if message.text.strip() and message.kind is not Kind.SHORTCUT else None


def command_in(context: MessageContext) -> Command | None:
    """Return the command that the message means, or None if it is a question.

    "hide columns in Excel" has the form of a command, but is a question unless something shows that it
    names a document.
    """
    command = parse(context.message.text)
    if not command or command.name != "hide" or command.undo or _PLAINLY_A_NAME.fullmatch(command.subject):
        return command
    if context.is_admin and not command.subject.endswith("?"):
        return command
    # In a channel, the kind of reply would show whether the asker can read such a document.
    if not context.message.kind.is_private:
        return None
    with open_scope(context.database, context.settings, Audience(context.account)) as scope:
        return command if any(row.stored for row in find_named(scope, command.subject)) else None


def run_command(context: MessageContext, command: Command) -> None:
    """Run a command and reply. Anyone may ask for help. The rest are audited, and answered in private.

    Experts have `verified` and `gaps`, and admins have all.
    """
    if command.name == "help":
        context.reply(home.help_post(context))
        return
    if command.name == "verified":
        verified.run(context, command.subject)
        return
    is_allowed = context.is_admin or (command.name == "gaps" and context.is_expert)
    verdict = "run" if is_allowed else "refused"
    log.info("Message %s: %s by %s was %s.", context.id, command.action, context.message.sender, verdict)
    entry = auditing.entry(context, command.action)
    if not is_allowed:
        audit.record(context.database, replace(entry, outcome=audit.Outcome.REFUSED))
        who = "admins and experts" if command.name == "gaps" else "admins"
        post = Post(f"Only Refdesk's {who} can use {command.name}. Please contact {context.contact}.")
    elif command.name == "gaps":
        audit.record(context.database, entry)
        post = gaps.gaps_post(context)
    else:
        post = Post(_run_admin_command(context, command, entry))
    context.reply_privately(post)


def _run_admin_command(context: MessageContext, command: Command, entry: audit.Entry) -> str:
    """Run an admin's command, and return the words of the reply."""
    match command.name:
        case "resync":
            return actions.resync(context, entry, command.subject)
        case "why":
            return actions.why(context, entry, command.person, command.document)
        case "hide":
            return actions.hide(context, entry, command.document, undo=command.undo)
        case "block":
            return actions.block(context, entry, command.person, undo=command.undo)
        case "pause":
            return actions.pause(context, entry, undo=command.undo)
    audit.record(context.database, entry)
    return reports.health(context)
