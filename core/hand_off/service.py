"""The steps of a hand-off: draft, send, reply. Each checks its person's rights, and is audited with its effect.

Delivery is the caller's. In chat, a step belongs to the message in the inbox that took it, so that only a retry of
that message goes on with it.
"""

from dataclasses import dataclass, replace

from psycopg.types.json import Jsonb

from core.access.audience import Account
from core.audit.log import Entry, Outcome, record, record_in, record_settled_by_person
from core.db.database import Connection, Database
from core.db.queries import Queries
from core.gate.readers import Reader, identify
from core.gate.scope import is_paused
from core.hand_off.recipients import Recipients
from core.hand_off.types import MAX_REPLY, ExpertReply, HandOff, HandOffError, Origin, Repeated, Step
from core.language.text import clean
from core.language.wording import count
from core.settings.schema import Settings

SQL = Queries("core.hand_off", "service")
_MAX_REPLIES = 5
_BARRED = "I cannot do that for you, because your account is blocked, suspended or unknown to me."
_PAUSED = "An admin has paused my answers, and so I pass nothing on. Please try again later."
_ALREADY_SENT = "That question has already been sent to an expert."
# Missing and forbidden hand-offs look alike.
_NO_DRAFT = "That form has expired, or is someone else's. Please ask for an expert again."
_NOT_THEIRS = "Only the experts whom a question was sent to can reply, for as long as I keep it."


@dataclass(frozen=True, kw_only=True)
class HandOffService:
    """The hand-offs of one platform, or of the command line. `action` is for the audit log."""

    database: Database
    settings: Settings
    platform: str
    is_limited: bool = True
    """False for the command line, where the operator may ask at any rate."""

    def require_may_ask(self, action: Entry, account: Account, question_id: int | None) -> None:
        """Raise if this person could not send the question now, so that they are told before they write."""
        asker = self._asker(action, account)
        with self.database.snapshot() as connection:
            objection = self._objection_to_sending(connection, asker, question_id)
        if objection:
            raise self._refusal(action, objection)

    def draft(self, action: Entry, account: Account, recipients: Recipients, origin: Origin) -> HandOff:
        """Fix who will get the question if the asker agrees. Nothing is sent, and no text is stored."""
        asker = self._asker(action, account)
        places = {"route": Jsonb(origin.route), "thread": Jsonb(origin.thread) if origin.thread else None}
        who = {"platform": self.platform, "asker": asker, "account": action.account, "people": [*recipients.people]}
        with self.database.transaction() as connection:
            [(id,)] = connection.execute(SQL["draft"], vars(origin) | vars(recipients) | places | who)
            record_in(connection, replace(action, person=asker, shown=[recipients.page] if recipients.page else []))
        return self._own(action, asker, id)

    def for_asker(self, action: Entry, account: Account, id: int) -> HandOff:
        """Return a hand-off that this person drafted, or raise."""
        return self._own(action, str(self._reader(action, account).address), id)

    def send(self, action: Entry, account: Account, id: int, text: str, *, thread: bool = False) -> HandOff:
        """Record that the asker has agreed to send this text to the draft's recipients, and return the hand-off.

        With `thread`, they also allow a reply where they asked.
        """
        asker = self._asker(action, account)
        draft = self._own(action, asker, id)
        text = _checked(text, "question", self.settings.chat.question_length)
        with self.database.transaction() as connection:
            connection.execute(SQL["lock_asker"], {"asker": asker})
            stored = connection.execute(SQL["sending"], {"id": id}).fetchone()
            if not stored:
                objection = _NO_DRAFT
            elif stored.sent:
                is_retry = action.message_id is not None and stored.sent_by == action.message_id
                objection = "" if is_retry else _ALREADY_SENT
            elif not (objection := self._objection_to_sending(connection, asker, stored.question_id)):
                connection.execute(SQL["send"], {"id": id, "text": text, "by": action.message_id, "thread": thread})
                audience = [*draft.people, *filter(None, [draft.channel_name])]
                record_in(connection, replace(action, person=asker, text=text, audience=audience))
        if objection:
            raise self._refusal(action, objection)
        return self._own(action, asker, id)

    def note_reached(self, id: int, people: list[str], channel_thread: dict[str, str] | None = None) -> None:
        """Record that these people have the question, perhaps in this thread of their channel."""
        self.database.run(SQL["reached"], id=id, people=people, thread=channel_thread and Jsonb(channel_thread))

    def take_back(self, action: Entry, id: int) -> None:
        """Make a draft again of a hand-off that this action sent, unless it has reached somebody."""
        with self.database.transaction() as connection:
            for row in connection.execute(SQL["take_back"], {"id": id, "by": action.message_id}).fetchall():
                record_in(connection, replace(action, person=row.asker, outcome=Outcome.FAILED))

    def get(self, id: int) -> HandOff | None:
        """Return a hand-off without checking any right, for the bot's own notices."""
        return next(map(HandOff.from_row, self._read(id=id)), None)

    def for_expert(self, action: Entry, account: Account, id: int) -> HandOff:
        """Return a hand-off that was sent to this person, who must still be an employee, or raise."""
        reader, hand_off = self._reader(action, account), self.get(id)
        if not hand_off or not _is_for(hand_off, reader):
            raise self._refusal(action, _NOT_THEIRS)
        return hand_off

    def reply(self, action: Entry, account: Account, id: int, text: str) -> ExpertReply:
        """Record an expert's reply, and return it for delivery. The same text again is the same reply.

        Without a message to deliver it, the text is stored until `replies_for` gives it to the asker.
        """
        hand_off, expert = self.for_expert(action, account, id), str(self._reader(action, account).address)
        self._require_unpaused(action)
        text = _checked(text, "reply", MAX_REPLY)
        stated = {"id": id, "expert": expert, "text": text, "by": action.message_id, "most": _MAX_REPLIES}
        with self.database.transaction() as connection:
            connection.execute(SQL["lock_asker"], {"asker": hand_off.asker})
            earlier = connection.execute(SQL["same_reply"], stated).fetchone()
            if earlier and earlier.is_under_way:
                raise Repeated("I am already sending that reply.")
            if not (stored := connection.execute(SQL["resume_reply" if earlier else "reply"], stated).fetchone()):
                raise HandOffError(
                    f"I pass on up to {_MAX_REPLIES} replies of yours. Please write to {hand_off.asker}."
                )
            if not earlier:
                # The message's own entry is left for the verified answer that it may save.
                record_in(
                    connection, replace(action, message_id=None, person=hand_off.asker, audience=[hand_off.asker])
                )
        return ExpertReply(id=stored.id, hand_off=hand_off, expert=expert, text=text, done=frozenset(stored.done))

    def note_done(self, reply: ExpertReply, step: Step) -> None:
        """Record a step of a reply. Once the asker has it, the report counts their question as settled by people."""
        self.database.run(SQL["done"], id=reply.id, step=step.value)
        if step is Step.DELIVERED:
            record_settled_by_person(self.database, reply.hand_off.question_id, entry_id=reply.hand_off.entry_id)

    def pass_on(self, action: Entry, account: Account, id: int) -> None:
        """Record that an expert cannot answer. They get no reminder, and may still reply."""
        hand_off, names = self.for_expert(action, account, id), self._reader(action, account).names
        with self.database.transaction() as connection:
            connection.execute(SQL["pass"], {"id": id, "people": [each for each in hand_off.people if each in names]})
            record_in(connection, replace(action, person=hand_off.asker))

    def waiting_for(self, account: Account) -> list[HandOff]:
        """Return the questions that were sent to this person and have no reply, oldest first."""
        if not (reader := self._served(account)):
            return []
        found = map(HandOff.from_row, self._read(people=[*reader.names]))
        return [each for each in found if _is_for(each, reader) and not each.replied]

    def replies_for(self, account: Account) -> list[ExpertReply]:
        """Return the stored replies that this person has not been given yet, oldest first."""
        if not (reader := self._served(account)):
            return []
        replies = []
        for row in self.database.run(SQL["stored_replies"], platform=self.platform, asker=reader.address):
            if hand_off := self.get(row.hand_off_id):
                replies.append(ExpertReply(id=row.id, hand_off=hand_off, expert=row.expert, text=row.text))
        return replies

    def _objection_to_sending(self, connection: Connection, asker: str, question_id: int | None) -> str:
        """Return why the asker may not send this question, or "" if they may."""
        asked = {"platform": self.platform, "asker": asker, "question_id": question_id}
        [(is_sent, today)] = connection.execute(SQL["sent_before"], asked)
        if is_sent:
            return _ALREADY_SENT
        if self.is_limited and today >= (most := self.settings.chat.hand_offs_per_day):
            return f"I pass on up to {count(most, 'question')} of yours in 24 hours. Please try again later."
        return ""

    def _own(self, action: Entry, asker: str, id: int) -> HandOff:
        hand_off = self.get(id)
        if not hand_off or (hand_off.asker, hand_off.account) != (asker, action.account):
            raise self._refusal(action, _NO_DRAFT)
        return hand_off

    def _read(self, *, id: int | None = None, people: list[str] | None = None) -> list[object]:
        return self.database.run(SQL["read"], platform=self.platform, id=id, people=people)

    def _asker(self, action: Entry, account: Account) -> str:
        """Return the address of someone who may ask now, or raise."""
        reader = self._reader(action, account)
        self._require_unpaused(action)
        return str(reader.address)

    def _reader(self, action: Entry, account: Account) -> Reader:
        """Return the reader for an account, or raise if it is barred."""
        with self.database.snapshot() as connection:
            [reader] = identify(connection, self.settings, [account], rights=False)
        if reader.standing == "barred":
            raise self._refusal(action, _BARRED, Outcome.BLOCKED if reader.blocked else Outcome.REFUSED)
        return reader

    def _served(self, account: Account) -> Reader | None:
        """Return the reader for an account, or None if it is barred or all answers are paused."""
        with self.database.snapshot() as connection:
            [reader] = identify(connection, self.settings, [account], rights=False)
            return None if reader.standing == "barred" or is_paused(connection) else reader

    def _require_unpaused(self, action: Entry) -> None:
        with self.database.snapshot() as connection:
            paused = is_paused(connection)
        if paused:
            raise self._refusal(action, _PAUSED, Outcome.PAUSED)

    def _refusal(self, action: Entry, words: str, outcome: Outcome = Outcome.REFUSED) -> HandOffError:
        """Audit an attempt that is turned down, and return its error. An entry that the message has is kept."""
        record(self.database, replace(action, message_id=None, outcome=outcome))
        return Repeated(words) if words == _ALREADY_SENT else HandOffError(words)


def _is_for(hand_off: HandOff, reader: Reader) -> bool:
    """Tell whether the hand-off was sent, and this is an employee among its people."""
    return bool(hand_off.text) and reader.standing == "employee" and not set(reader.names).isdisjoint(hand_off.people)


def _checked(text: str, noun: str, most: int) -> str:
    """Return a text without control characters, or raise if it is empty or too long."""
    text = clean(text.replace("\r\n", "\n")).strip()
    if len(text) > most:
        raise HandOffError(f"Your {noun} is too long. It may have up to {most:,} characters.")
    if not text:
        raise HandOffError(f"Your {noun} is empty.")
    return text
