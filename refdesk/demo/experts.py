"""The demo's second part: a refusal becomes a verified answer, which then follows an edit of its source."""

from dataclasses import replace
from pathlib import Path

from rich.text import Text

from core.access.audience import Account, Audience
from core.audit.log import ASK, Entry
from core.db.database import Database
from core.hand_off.recipients import choose_recipients
from core.hand_off.service import HandOffService
from core.hand_off.types import HAND_OFF, PREVIEW, REPLY, Origin, Step
from core.runs import request_runs
from core.search.verified import read_verified
from core.settings.schema import Settings
from core.verified import store
from core.verified.draft import Draft
from core.verified.reviews import due_reviews
from ingest.workers.scheduler import ready_work
from ingest.workers.tasks import run_step
from refdesk.cli.operator import operator_entry, scope_of_operator
from refdesk.cli.terminal import say, show_reply
from refdesk.commands.questions import reply_to, request_of
from refdesk.runtime.wiring import verified_service

_MAYA, _PRIYA = Account("maya@larkspur.example"), Account("priya@larkspur.example")
_QUESTION = "Where can I smoke or vape?"
_REWORDING = "is there somewhere we are allowed to vape"
_ANSWER = "In the shelter behind the workshop, well away from the batteries."
_SOURCE, _FILE = "Office guide", "handbook/office-guide.md"
_EDIT = "You can smoke or vape only on the roof terrace."
_CORRECTED = "On the roof terrace. The shelter has closed."


def forget_verified_answers(database: Database) -> None:
    """Retire what an earlier run of the demo has saved."""
    with scope_of_operator(database).open() as scope:
        answers = read_verified(scope)
    for answer in answers:
        store.remove(database, operator_entry("verified remove"), answer.id)


def show_experts(database: Database, settings: Settings, company: Path) -> None:
    """Take one question from its refusal to its review, and print each step. It edits a file in `company`."""
    verified = verified_service(database, database, settings)
    _ask(database, settings, "Maya asks something that is written nowhere", _MAYA, _QUESTION)
    expert = _hand_off(database, settings)
    draft = Draft(question=_QUESTION, text=_ANSWER, sources=(_SOURCE,))
    id = verified.add(operator_entry("verified add"), expert, draft)
    say(f'It is saved as verified answer {id}, for whoever can read "{_SOURCE}".', "dim", indent=2)
    _ask(database, settings, "Priya asks in her own words", _PRIYA, _REWORDING)

    _heading(f'Someone adds to "{_SOURCE}"', _EDIT)
    with (company / _FILE).open("a", encoding="utf-8") as file:
        file.write(f"\n## Smoking\n\n{_EDIT}\n")
    _sync(database, settings)
    for review in due_reviews(database, settings):
        say(f"Verified answer {review.id} loses its mark ({review.reason}).", indent=2)
        say(f"In chat, {review.author} is now asked to confirm, edit or retire it.", indent=2)
    _ask(database, settings, "Until then, Maya gets the page", _MAYA, _QUESTION)
    verified.edit(operator_entry("verified edit"), expert, id, replace(draft, text=_CORRECTED))
    _ask(database, settings, "Tom edits his answer, and Priya asks again", _PRIYA, _REWORDING)


def _hand_off(database: Database, settings: Settings) -> Account:
    """Send Maya's question to an expert and their reply back, and return the expert."""

    def action(name: str, account: Account) -> Entry:
        return operator_entry(name, person=account.address)

    via = action(PREVIEW, _MAYA).via
    service = HandOffService(database=database, settings=settings, platform=via, is_limited=False)
    candidates = verified_service(database, database, settings).candidates_for(Audience(_MAYA), _QUESTION)
    recipients = choose_recipients(candidates, can_reach=lambda _: True, find_channel=lambda _: None)
    _heading("She asks for an expert, and agrees to this")
    say(recipients.description, indent=2)
    draft = service.draft(action(PREVIEW, _MAYA), _MAYA, recipients, Origin())
    sent = service.send(action(HAND_OFF, _MAYA), _MAYA, draft.id, _QUESTION)
    service.note_reached(sent.id, sent.people)

    expert = Account(sent.people[0])
    reply = service.reply(action(REPLY, expert), expert, sent.id, _ANSWER)
    _heading("Tom replies to Maya, and saves his reply")
    say(reply.text, indent=2)
    service.note_done(reply, Step.DELIVERED)
    return expert


def _sync(database: Database, settings: Settings) -> None:
    """Sync the handbook with the workers' own steps, but in this process, where the models are loaded."""
    request_runs(database, ["handbook"], by="demo")
    while work := ready_work(database, settings):
        for step, source in work:
            run_step(database, lambda: settings, step, source)


def _ask(database: Database, settings: Settings, heading: str, asker: Account, question: str) -> None:
    _heading(heading, question)
    show_reply(reply_to(database, settings, Audience(asker), request_of(ASK, asker, question)), indent=2)


def _heading(words: str, quoted: str = "") -> None:
    say(Text.assemble((f"\n{words}{': ' if quoted else ''}", "bold cyan"), (quoted, "bold")))
