"""What the conversation flow needs from a chat platform, and what it hands over."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from enum import StrEnum, auto
from typing import Protocol, Self, TypeVar

from core.access.audience import Account, Audience
from core.documents.paragraph import Paragraph
from core.errors import RefdeskError, TemporaryError

_Part = TypeVar("_Part")
_Result = TypeVar("_Result")


class Kind(StrEnum):
    """What a message in the inbox is: something written, a click, or a report or alert that the bot has queued."""

    DIRECT = auto()
    """Written to the bot where nobody else reads it."""
    MENTION = auto()
    FOLLOW_UP = auto()
    """Written, without a mention, in a thread. It counts only if the bot was asked something there."""
    OVERHEARD = auto()
    """Written, without a mention, in a help channel."""
    SHORTCUT = auto()
    """Someone's message, which the sender handed to the bot from its menu. It is never taken for a command."""
    PROMPT = auto()
    """A click that stands for writing the button's value, or the form's question, to the bot in private."""
    MORE = auto()
    HELPFUL = auto()
    UNHELPFUL = auto()
    COMMENT = auto()
    SEND_IN = auto()
    ASK_EXPERT = auto()
    HAND_OFF = auto()
    """The asker agrees to send their question to the experts that they were shown."""
    REPLY_FORM = auto()
    REPLY = auto()
    PASS = auto()
    """An expert cannot answer."""
    HAND_OFF_NOTICE = auto()
    HOME = auto()
    REPORT = auto()
    ALERT = auto()
    VERIFIED_FORM = auto()
    VERIFIED_SAVE = auto()
    VERIFIED_APPROVE = auto()
    VERIFIED_CONFIRM = auto()
    VERIFIED_RETIRE = auto()
    SUBSCRIBE = auto()
    """The sender wants to be told when a question is answered."""
    REVIEW = auto()
    ANSWERED = auto()
    """Queued, to look for answers to the questions that someone subscribed to."""

    @property
    def is_private(self) -> bool:
        """Tell whether it asks for an answer that only its sender reads."""
        return self in (Kind.DIRECT, Kind.SHORTCUT, Kind.PROMPT, Kind.MORE)


CLICKS = (
    *(Kind.PROMPT, Kind.MORE, Kind.HELPFUL, Kind.UNHELPFUL, Kind.COMMENT, Kind.SEND_IN),
    *(Kind.ASK_EXPERT, Kind.HAND_OFF, Kind.REPLY_FORM, Kind.REPLY, Kind.PASS),
    *(Kind.VERIFIED_FORM, Kind.VERIFIED_SAVE, Kind.VERIFIED_APPROVE, Kind.VERIFIED_CONFIRM, Kind.VERIFIED_RETIRE),
    Kind.SUBSCRIBE,
)
"""The kinds that a button may have. A click's value comes from the client, so its handler checks the sender's right."""
COMMENT_FIELD = "comment"
TICKED = "yes"
_ROUTE = ("service", "tenant", "bot", "object")


@dataclass(frozen=True, kw_only=True)
class File:
    """A picture or a file that is attached to a message."""

    name: str
    url: str = ""
    """Empty if the platform gives the bot no way to fetch it."""
    id: str = ""


@dataclass(frozen=True, kw_only=True)
class Remark:
    """What a person wrote earlier in a thread."""

    sender: str
    text: str
    files: tuple[File, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Message:
    """Something that the bot has to act on, in a form that all platforms share."""

    key: str
    """The same for every delivery of one message."""
    kind: Kind
    sender: str
    place: dict[str, str]
    """Where it was written, in the platform's own terms."""
    conversation: str = ""
    """The thread or chat that it belongs to."""
    text: str = ""
    """Plain, with other people's mentions as <@ID|name>. For a click, the button's value or the post's key."""
    files: tuple[File, ...] = ()
    fields: dict[str, str] = field(default_factory=dict)
    """What was typed into a form, by the fields' names."""

    @property
    def is_reply(self) -> bool:
        """Tell whether it may have messages above it: it does not itself start a thread."""
        return self.place.get("thread") != self.place.get("ts", self.place.get("activity"))

    @property
    def is_among_others(self) -> bool:
        """Tell whether a click was made in a channel or a group chat."""
        place = self.place
        return place["type"] != "personal" if "type" in place else "channel" in place and "direct" not in place

    @property
    def route(self) -> dict[str, str]:
        """The part of its place that a later direct message to its sender needs. It names no conversation."""
        return {name: value for name, value in self.place.items() if name in _ROUTE}

    @property
    def history_key(self) -> str:
        """The conversation under which its answer is kept. What only a clicker reads is no part of a shared one."""
        place = self.place
        # Slack answers a click in a thread of the direct messages outside that thread.
        is_answered_here = place.get("type") == "personal" or ("direct" in place and "thread" not in place)
        if self.kind in (Kind.PROMPT, Kind.MORE) and self.conversation and not is_answered_here:
            return f"{self.conversation}|{self.sender}"
        return self.conversation


@dataclass(frozen=True, kw_only=True)
class SourceLink:
    """A document that a post cites or suggests."""

    number: int
    title: str
    url: str | None
    details: str


@dataclass(frozen=True)
class Quote(Paragraph):
    """A paragraph of an answer, or a person's question."""

    source: SourceLink | None = None
    """The document to name under it, where no number cites one."""


@dataclass(frozen=True)
class Button:
    """A click on it comes back as a `Message` of this kind, with `value` as its text."""

    label: str
    kind: Kind
    value: str


@dataclass(frozen=True, kw_only=True)
class Field:
    """A box for text."""

    name: str
    label: str
    value: str = ""
    max_length: int = 1000
    multiline: bool = True
    optional: bool = False
    hint: str = ""
    error: str = ""
    """What is wrong with its value, shown under it. Up to 3,000 characters."""


@dataclass(frozen=True, kw_only=True)
class Choice:
    """Up to ten options, of which one is chosen."""

    name: str
    label: str
    options: tuple[tuple[str, str], ...]
    """Each a value that is not empty, and a label of up to 75 characters."""
    value: str


@dataclass(frozen=True, kw_only=True)
class Tick:
    """A check box. It comes back as `TICKED` if it is ticked."""

    name: str
    label: str
    ticked: bool = False


Input = Field | Choice | Tick


@dataclass(frozen=True, kw_only=True)
class Form:
    """Fields, whose contents come back with the click on `submit`."""

    title: str
    """Up to 24 characters."""
    fields: tuple[Input, ...]
    submit: Button


@dataclass(frozen=True)
class Post:
    """What the bot says. All of its text is plain, and must not be taken for markup."""

    words: str = ""
    """The bot's own, before any quotes."""
    quotes: tuple[Quote, ...] = ()
    sources: tuple[SourceLink, ...] = ()
    related: tuple[SourceLink, ...] = ()
    """Listed without numbers, since nothing cites them."""
    origin: str | None = None
    """A link to the thread that a private reply is about."""
    reference: str = ""
    """What its thumbs hand back."""
    votes: bool = False
    buttons: tuple[Button, ...] = ()
    form: Form | None = None

    def after(self, words: str) -> Self:
        """Return the post with these words before its own."""
        return replace(self, words=f"{words} {self.words}".strip())


@dataclass(frozen=True)
class Channel:
    """A channel that the bot can post in."""

    name: str
    """As people know it."""
    place: dict[str, str]


POINTER = Post("I sent you a direct message about this.")


class Unavailable(TemporaryError):
    """The platform was not reached, or reported trouble of its own, so the call is worth making again."""


class Refused(RefdeskError):
    """The platform turned a call down, so it had no effect."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code
        """The platform's name for the reason, if it gives one."""


def post_in_turn(post: Callable[[_Part], _Result], parts: Iterable[_Part]) -> list[_Result]:
    """Post each part in order, and return the results.

    A failure after the first part is not raised as `Unavailable`, since trying again would repeat that part.
    """
    results: list[_Result] = []
    try:
        for part in parts:
            results.append(post(part))
    except Unavailable as error:
        raise (RefdeskError(str(error)) if results else error) from None
    return results


class Platform(Protocol):
    """A chat platform, as each adapter offers it to the conversation flow."""

    name: str
    prefix: str
    """What goes before a command."""

    def account(self, message: Message, user: str) -> Account:
        """Return the account of the sender, or of someone whom the message mentions."""

    def name_of(self, user: str) -> str:
        """Return a user's name, for a mention that comes without it, or an empty string."""

    def audience(self, message: Message, asker: Account) -> Audience:
        """Return who will see a reply. If that cannot be told, the place is unsafe."""

    def link_to(self, message: Message) -> str | None:
        """Return a link to the message, if the platform gives one."""

    def find(self, address: str) -> str | None:
        """Return the id of the user with this address, or None if the platform cannot tell."""

    def find_channel(self, name: str, seen: dict[str, str]) -> Channel | None:
        """Return the channel with this name or id, or None if the bot is not in it or outsiders may read it.

        `seen` is the place of a message to the bot in that channel, if there was one.
        """

    def thread_above(self, message: Message) -> list[Remark] | None:
        """Return what people wrote before the message in its thread, oldest first, or None if it may not be read."""

    def download(self, message: Message, file: File) -> bytes:
        """Return an attached file from the platform's own hosts, or raise `NotFetched`."""

    def show_work(self, message: Message, *, working: bool) -> None:
        """Show or clear the sign that the bot is working on the message, without waiting for the platform."""

    def refresh(self) -> None:
        """Do the next small step of keeping stored profiles and rosters fresh, if one is due."""

    def reply(self, message: Message, post: Post) -> list[str]:
        """Post where the message was written, for its whole audience. Return the keys that votes on it will name."""

    def send(self, message: Message, user: str, post: Post) -> list[str]:
        """Send a user a direct message, and return its keys. Never fall back to a place where others read."""

    def post_in(self, place: dict[str, str], post: Post) -> dict[str, str]:
        """Post in a thread, or start one in a `Channel`, and return the thread's place. It never goes elsewhere."""

    def whisper(self, message: Message, post: Post) -> bool:
        """Show a passing note to the sender alone, where they wrote. Return False if the platform cannot."""

    def open_form(self, message: Message, post: Post) -> bool:
        """Open a post with a form as a dialog, for the sender of a click. Return False if the platform cannot."""
