"""What a caller hands the question service: a request, and a responder that delivers the replies."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from enum import Enum, auto
from typing import Protocol

from core.access.audience import Account, Audience
from core.answer.types import Answer
from core.audit.log import Entry
from core.conversation.intents import Intent
from core.conversation.types import Exchange
from core.errors import RefdeskError
from core.search.query import Turn as Turn


@dataclass(frozen=True, kw_only=True)
class Conversation:
    """A chat or thread whose earlier questions the service has stored."""

    key: str
    threaded: bool
    """Outside a thread, a pause ends the subject."""
    root: int | None = None
    """The id of the question under which the thread hangs."""
    up_to: tuple[int, bool] | None = None
    """For a click on a reply: its question's id, and whether it is the private reply. Only what led to it counts."""


@dataclass(frozen=True, kw_only=True)
class Request:
    """A question as it arrived, before any check."""

    entry: Entry
    """Who asks and through what, as the audit log records it."""
    asker: Account
    text: str
    received: datetime = field(default_factory=lambda: datetime.now(UTC))
    conversation: Conversation | None = None
    history: tuple[Turn, ...] = ()
    """The earlier turns, from a caller that keeps them itself and has no `conversation`."""
    exchanges: tuple[Exchange, ...] = ()
    """In place of `history`, from a caller that also keeps where each reply came from."""
    unprompted: bool = False
    """Nobody called the bot, so it speaks only if it has a good answer."""
    is_taken: Callable[[], bool] = lambda: False
    """Tells whether a colleague has replied by now, so that the bot stays out of an unprompted question."""
    intent: Intent | None = None
    """What a button wants, which need not be recognised."""
    read_attachments: Callable[[], str] | None = None
    """Gives the text of the attached files. It is called only for an admitted question."""
    attached: str = field(default="", repr=False)
    """What it gave. That is searched for with the question, and never stored."""
    already_replied: bool = False
    """An earlier attempt posted the open reply, so only the private one is left."""
    backlogged: bool = False
    """It has waited long, with a long queue behind it."""

    @property
    def id(self) -> int | None:
        """Return the question's id, the same on every retry. Without one, only the audit log keeps the question."""
        return self.entry.message_id


class Declined(Enum):
    """Why a question is turned away before any search."""

    OUTSIDER = auto()
    BLOCKED = auto()
    SUSPENDED = auto()
    AMBIGUOUS_ACCOUNT = auto()
    NO_ADDRESS = auto()
    PAUSED = auto()
    NOT_IN_PILOT = auto()
    TOO_LONG = auto()
    BUSY = auto()
    TOO_MANY = auto()


class DeclinedError(RefdeskError):
    """A request was turned away, and its caller waits for a result."""

    def __init__(self, reason: Declined) -> None:
        super().__init__(f"The request was declined: {reason.name.lower().replace('_', ' ')}.")
        self.reason = reason


class Responder(Protocol):
    """Delivers the service's replies: to a chat platform, or to a caller that waits for them."""

    def audience(self) -> Audience:
        """Return who will see the open reply."""

    def working(self) -> AbstractContextManager[object]:
        """Show a sign of work until the open reply is delivered."""

    def decline(self, reason: Declined) -> None: ...

    def reply_to_small_talk(self, text: str) -> None: ...

    def reply(self, answer: Answer) -> None:
        """Deliver the open reply to the whole audience."""

    def reply_privately(self, answer: Answer) -> None:
        """Deliver an answer to the asker alone. A `TemporaryError` makes the service search and try again."""

    def private_reply_failed(self, error: Exception) -> None:
        """Handle the failure of the private answer, without showing it to the audience."""
