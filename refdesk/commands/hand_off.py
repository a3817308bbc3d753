"""The hand-off in `refdesk chat`. It stays on the command line: the operator must not write to people as others."""

import re
from dataclasses import dataclass, field

from core.access.audience import Account, Audience
from core.answer.types import Answer
from core.audit.log import Entry, latest_question
from core.conversation.hand_off import contact_of, offers_hand_off
from core.conversation.types import IntentAnswer
from core.db.database import Database
from core.errors import RefdeskError
from core.hand_off.recipients import choose_recipients
from core.hand_off.service import HandOffService
from core.hand_off.types import HAND_OFF, PREVIEW, REPLY, HandOff, HandOffError, Origin, Step
from core.language.wording import listing
from core.verified.draft import Draft, checked_readers
from refdesk.cli.operator import operator_entry
from refdesk.cli.terminal import say
from refdesk.runtime.installation import Installation
from refdesk.runtime.wiring import verified_service

COMMANDS = ("/expert", "/send", "/reply", "/verify")
_HOW_TO_REPLY = (
    "/reply NUMBER TEXT replies. /verify NUMBER READERS TEXT also saves a verified answer for those readers."
)
_REPLY = re.compile(r"([0-9]{1,18})\s+(.+)")
_VERIFY = re.compile(r"([0-9]{1,18})\s+(\S+)\s+(.+)")


@dataclass
class TerminalHandOffs:
    """One person's side of the hand-offs, as an asker and as an expert."""

    installation: Installation
    database: Database
    account: Account
    _question: str = field(init=False, default="")
    _entry_id: int | None = field(init=False, default=None)
    _draft: tuple[HandOff, str] | None = field(init=False, default=None)
    """What was shown last, with its text, for as long as /send may follow."""

    def show_waiting(self) -> None:
        """Print the replies that have come for this person, and the questions that wait for them."""
        service = self._service
        for reply in service.replies_for(self.account):
            say("You asked an expert:")
            say(reply.hand_off.text, indent=2)
            say(f"{reply.expert} replied:")
            say(reply.text, indent=2)
            service.note_done(reply, Step.DELIVERED)
        waiting = service.waiting_for(self.account)
        for hand_off in waiting:
            say(f"Question {hand_off.id}: {hand_off.asker} asks for an expert's answer to this:")
            say(hand_off.text, indent=2)
        if waiting:
            say(_HOW_TO_REPLY, "dim")

    def note_answer(self, text: str, answer: Answer) -> None:
        """Keep a real question for /expert, and offer that after a reply that may not have helped."""
        self._draft = None
        if not isinstance(answer, IntentAnswer):
            self._question = text
            self._entry_id = latest_question(self.database, operator_entry(PREVIEW), text)
        if offers_hand_off(answer):
            say("/expert shows whom I would ask about this.", "dim")

    def run(self, command: str, rest: str) -> None:
        """Carry out one of `COMMANDS`, and print why if it cannot be."""
        try:
            if command == "/expert":
                self._preview(rest or self._question)
            elif command == "/send":
                self._send(rest)
            elif command == "/reply" and (typed := _REPLY.fullmatch(rest)):
                self._reply(int(typed[1]), typed[2], ())
            elif command == "/verify" and (typed := _VERIFY.fullmatch(rest)):
                self._reply(int(typed[1]), typed[3], tuple(typed[2].split(",")))
            else:
                say(_HOW_TO_REPLY, "dim")
        except RefdeskError as error:
            say(str(error), "yellow")

    def _preview(self, text: str) -> None:
        if not text:
            raise HandOffError("Ask a question first, or type /expert QUESTION.")
        settings, action = self.installation.settings(), self._action(PREVIEW)
        self._service.require_may_ask(action, self.account, None)
        candidates = verified_service(self.database, self.database, settings).candidates_for(
            Audience(self.account), text
        )
        recipients = choose_recipients(candidates, can_reach=lambda _: True, find_channel=lambda _: None)
        if not recipients.people:
            raise HandOffError(f"{recipients.description} Please contact {contact_of(settings)}.")
        origin = Origin(entry_id=self._entry_id if text == self._question else None)
        self._draft = self._service.draft(action, self.account, recipients, origin), text
        say(f"{recipients.description} They get your address and this text, and nothing from any document:")
        say(text, indent=2)
        say("/send sends it, and /send TEXT sends other words. Until then nothing is sent.", "dim")

    def _send(self, text: str) -> None:
        if not self._draft:
            raise HandOffError("Type /expert first, to see who would get your question.")
        draft, shown = self._draft
        sent = self._service.send(self._action(HAND_OFF), self.account, draft.id, text or shown)
        self._service.note_reached(sent.id, sent.people)
        self._draft = None
        say(f"Question {sent.id} waits for {listing(sent.people)}, here in the terminal.")
        say(f"/as {sent.people[0]} shows their side.", "dim")

    def _reply(self, id: int, text: str, readers: tuple[str, ...]) -> None:
        """Reply, and with readers also save the reply as a verified answer."""
        # Without READERS, the text's first word stands in their place, and the rest must not be sent.
        checked_readers(readers)
        reply = self._service.reply(self._action(REPLY), self.account, id, text)
        say(f"Your reply waits for {reply.hand_off.asker}.")
        if readers:
            verified = verified_service(self.database, self.database, self.installation.settings())
            draft = Draft(question=reply.hand_off.text, text=reply.text, readers=readers)
            answered = [reply.hand_off.entry_id] if reply.hand_off.entry_id else []
            saved = verified.add(operator_entry("verified add"), self.account, draft, answered)
            say(f"It is saved as verified answer {saved}.")

    def _action(self, name: str) -> Entry:
        return operator_entry(name, person=self.account.address)

    @property
    def _service(self) -> HandOffService:
        via, settings = operator_entry(PREVIEW).via, self.installation.settings()
        return HandOffService(database=self.database, settings=settings, platform=via, is_limited=False)
