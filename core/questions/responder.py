"""Collecting the question service's replies, for a command to print or the API to return."""

from contextlib import AbstractContextManager, nullcontext

from core.access.audience import Audience
from core.answer.types import Answer, Reply
from core.questions.request import Declined, DeclinedError


class CollectingResponder:
    """A `Responder` that sends nothing, and keeps the open and the private reply in `collected`."""

    def __init__(self, audience: Audience) -> None:
        self._audience = audience
        self.collected = Reply(Answer())

    def audience(self) -> Audience:
        return self._audience

    def working(self) -> AbstractContextManager[None]:
        return nullcontext()

    def decline(self, reason: Declined) -> None:
        raise DeclinedError(reason)

    def reply_to_small_talk(self, text: str) -> None:
        self.collected = Reply(Answer(refusal=text))

    def reply(self, answer: Answer) -> None:
        self.collected = Reply(answer)

    def reply_privately(self, answer: Answer) -> None:
        self.collected = Reply(self.collected.open, answer)

    def private_reply_failed(self, error: Exception) -> None:
        raise error
