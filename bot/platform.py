"""What the conversation flow needs from a chat platform."""

from dataclasses import dataclass
from typing import Protocol

from core.answer import Answer
from core.audience import Audience


@dataclass(frozen=True, kw_only=True)
class Message:
    key: str
    """The same for every delivery of one message."""
    asker: str
    place: dict[str, str]
    """Where it was asked, in the platform's own terms."""
    text: str


class Platform(Protocol):
    name: str

    def audience(self, message: Message) -> Audience: ...

    def reply(self, message: Message, answer: Answer) -> None:
        """Post where the message was asked, for its whole audience."""

    def reply_privately(self, message: Message, answer: Answer) -> None: ...
