"""A hand-off, its replies, and the limits on them."""

from dataclasses import dataclass, field, fields
from enum import StrEnum, auto
from typing import Any, Self

from core.answer.quoted_links import link_addresses
from core.documents.paragraph import Paragraph
from core.errors import RefdeskError

PREVIEW, HAND_OFF, REPLY, REPLY_IN_THREAD, PASS = "ask an expert", "hand off", "reply", "reply in thread", "pass"
"""The actions in the audit log."""
# This is the most that a box in a Slack form holds.
MAX_REPLY = 3000


class HandOffError(RefdeskError):
    """The step cannot be taken. The message is for the person who tried."""


class Repeated(HandOffError):
    """The step has been taken, or is being taken, so its form is of no more use."""


class Step(StrEnum):
    """What may be done with a reply, once each. The values are stored."""

    DELIVERED = auto()
    POSTED = auto()


@dataclass(frozen=True, kw_only=True)
class Origin:
    """The question that is handed off, and the ways back to its asker."""

    question_id: int | None = None
    entry_id: int | None = None
    """Its entry in the audit log, for a question that has no id."""
    route: dict[str, str] = field(default_factory=dict)
    thread: dict[str, str] | None = None
    thread_readers: str | None = None


@dataclass(frozen=True, kw_only=True)
class HandOff:
    """A question for experts. The table of this name describes the fields."""

    id: int
    question_id: int | None
    entry_id: int | None
    asker: str
    account: str
    route: dict[str, str]
    people: list[str]
    channel: str | None
    channel_name: str | None
    thread: dict[str, str] | None
    thread_readers: str | None
    is_thread_allowed: bool
    text: str
    """Empty in a draft."""
    reached: list[str]
    passed: list[str]
    channel_thread: dict[str, str] | None
    replied: list[str]
    """The experts whose replies have reached the asker, or wait for them."""

    @classmethod
    def from_row(cls, row: Any) -> Self:
        values = {each.name: getattr(row, each.name) for each in fields(cls)}
        values["text"] = row.text or ""
        return cls(**values)


@dataclass(frozen=True, kw_only=True)
class ExpertReply:
    """What an expert wrote back."""

    id: int
    hand_off: HandOff
    expert: str
    text: str
    done: frozenset[Step] = frozenset()

    @property
    def paragraph(self) -> Paragraph:
        """Return the text as it was typed, with the links that a quotation would show."""
        return link_addresses(self.text)
