"""The record of every question and admin action."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum

from core.answer.types import Answer
from core.db.database import Connection, Database
from core.db.queries import Queries
from core.documents.document import Document
from core.gate.readers import addresses_of
from core.language.text import clean
from core.language.wording import count
from core.llm.types import Usage
from core.settings.schema import Settings

SQL = Queries("core.audit", "log")
ASK, SEARCH, FETCH = "ask", "search", "fetch"
API, MCP = "api", "mcp"
"""The ways in for programs, as an entry's `via` names them."""
PUBLIC = "public channel"


class Outcome(StrEnum):
    ANSWERED = "answered"
    ANSWERED_PRIVATELY = "answered privately"
    UNANSWERED = "unanswered"
    SILENT = "silent"
    """The bot was not called, found nothing, and said nothing."""
    UNDELIVERED = "private reply undelivered"
    PAUSED = "paused"
    BLOCKED = "blocked"
    REFUSED = "refused"
    FAILED = "failed"
    DONE = "done"
    UNCHANGED = "unchanged"
    NOT_FOUND = "not found"
    CAPPED = "over the cap"


@dataclass(frozen=True, kw_only=True)
class Entry:
    """One question, search or admin action, as the log records it."""

    action: str
    outcome: Outcome = Outcome.DONE
    via: str
    """The chat platform, the API, MCP or the command line."""
    account: str
    """The platform's id for the sender, or the operator's login."""
    actor: str | None = None
    """The sender's address, in chat."""
    person: str | None = None
    """Whose question it is, or whom the admin action is about."""
    message_id: int | None = None
    """A message has one entry, however often it is taken up."""
    conversation: str | None = None
    place: str | None = None
    audience: Sequence[str] = ()
    text: str | None = None
    """The question, or an action's details. Never what an admin typed, which may be a title."""
    named: Sequence[Document] = ()
    retrieved: Sequence[Document] = ()
    shown: Sequence[Document] = ()
    usage: Usage = field(default_factory=Usage)
    """Of the language model, for the open reply."""


def record(database: Database, entry: Entry) -> int:
    """Store an entry in a transaction of its own, and return its id."""
    with database.transaction() as connection:
        return record_in(connection, entry)


def record_in(connection: Connection, entry: Entry) -> int:
    """Store an entry in the caller's transaction, so that an action cannot take effect unrecorded. Return its id."""
    documents = {name: names_of(getattr(entry, name)) for name in ("named", "retrieved", "shown")}
    # The driver is slow to convert a list of thousands.
    audience = "\n".join(entry.audience)
    texts = {"audience": audience, "text": entry.text and clean(entry.text), "outcome": entry.outcome.value}
    id = int(connection.execute(SQL["record"], vars(entry) | documents | texts).fetchall()[0].id)
    if entry.usage.calls:
        connection.execute(SQL["add_usage"], {"id": id, "private": False} | vars(entry.usage))
    return id


def record_private_answer(database: Database, id: int, answer: Answer, text: str) -> None:
    """Add what the asker alone gets to the entry of the open answer."""
    documents = {"retrieved": names_of(answer.retrieved), "shown": names_of([*answer.drawn_on, *answer.suggested])}
    outcome = Outcome.ANSWERED_PRIVATELY.value
    database.run(SQL["add_private"], id=id, answered=answer.answered, outcome=outcome, text=clean(text), **documents)
    if answer.usage.calls:
        database.run(SQL["add_usage"], id=id, private=True, **vars(answer.usage))


def record_outcome(database: Database, id: int, outcome: Outcome) -> None:
    database.run(SQL["set_outcome"], id=id, outcome=outcome.value)


def record_settled_by_person(database: Database, question_id: int | None, *, entry_id: int | None = None) -> None:
    """Note that a person has answered the question with this id or entry, so that the report counts it for people."""
    database.run(SQL["settle_by_person"], message_id=question_id, id=entry_id)


def latest_question(database: Database, sender: Entry, text: str) -> int | None:
    """Return the id of the entry for the last time that this entry's sender asked this, or None."""
    rows = database.run(SQL["latest_question"], via=sender.via, account=sender.account, text=clean(text))
    return int(rows[0].id) if rows else None


def entry_of(database: Database, message_id: int) -> int | None:
    """Return the id of a chat message's entry, or None if it has none."""
    return next((int(row.id) for row in database.run(SQL["of_message"], message_id=message_id)), None)


def expire(database: Database, settings: Settings) -> None:
    """Delete entries past their retention, old chat messages, and the question text that follow-ups no longer need."""
    database.run(SQL["expire"], retention=settings.audit.retention)
    database.run(SQL["expire_messages"])
    database.run(SQL["expire_offers"])
    database.run(SQL["expire_hand_offs"], retention=settings.audit.retention)


def erase(database: Database, action: Entry, address: str) -> tuple[int, int]:
    """Delete a person's questions, votes and tokens under all of their addresses.

    The verified answers that they wrote stay, but lose their name and so their mark. Return the numbers of questions
    and of such answers.
    """
    with database.transaction() as connection:
        addresses = [*addresses_of(connection, [address])]
        [(erased, answers)] = connection.execute(SQL["erase"], {"addresses": addresses})
        outcome = Outcome.DONE if erased or answers else Outcome.UNCHANGED
        record_in(connection, replace(action, person=address, outcome=outcome, text=count(erased, "question")))
    return int(erased), int(answers)


def names_of(documents: Sequence[Document]) -> list[str]:
    """Return each document's SOURCE:ID once. The database makes references from these."""
    return list(dict.fromkeys(f"{document.source}:{document.id}" for document in documents))
