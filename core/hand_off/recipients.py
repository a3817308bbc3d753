"""Choosing who gets a question, and saying so to the asker."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from core.documents.document import Document
from core.language.wording import listing
from core.verified.service import Experts

_MAX_PEOPLE = 10


@dataclass(frozen=True, kw_only=True)
class Recipients:
    """The people who will get a question and may reply, or the channel in which they will."""

    people: tuple[str, ...] = ()
    channel: str | None = None
    channel_name: str | None = None
    reason: str = ""
    """Why they are asked. It is for the asker alone, since it may name a page."""
    page: Document | None = None
    """The page that the reason names."""
    unreachable: tuple[str, ...] = ()
    """Those who would have come first, or would have been asked too."""

    @property
    def description(self) -> str:
        """Return the sentences that tell the asker who will get the question, and why."""
        left_out = f"I cannot reach {listing(self.unreachable)} here. " if self.unreachable else ""
        if not self.people:
            return f"{left_out}I know no other expert or admin to ask."
        people = f"{listing(self.people)}, {self.reason}"
        if self.channel:
            return f"{left_out}I will post this in {self.channel_name}, where all of its readers see it, for {people}."
        return f"{left_out}I will send this to {people}."


def choose_recipients(
    candidates: Sequence[Experts],
    can_reach: Callable[[str], bool],
    find_channel: Callable[[str], tuple[str, str] | None],
) -> Recipients:
    """Return the first of the candidates who can be reached: in their channel if possible, and otherwise directly.

    `find_channel` gives the id and the name of a channel that the bot may post in.
    """
    unreachable: list[str] = []
    for experts in candidates:
        people = experts.people[:_MAX_PEOPLE]
        channel = find_channel(experts.channel) if experts.channel and people else None
        if not channel:
            unreachable += [each for each in people if each not in unreachable and not can_reach(each)]
            people = tuple(each for each in people if each not in unreachable)
        if people:
            id, name = channel or (None, None)
            return Recipients(
                people=people,
                channel=id,
                channel_name=name,
                reason=_reason(experts, several=len(people) > 1),
                page=experts.closest if experts.is_owner else None,
                unreachable=tuple(each for each in unreachable if each not in people),
            )
    return Recipients(unreachable=tuple(unreachable))


def _reason(experts: Experts, *, several: bool) -> str:
    if experts.area:
        return f"{'experts' if several else 'an expert'} for {experts.area}"
    if experts.is_owner and experts.closest:
        return f'who owns or last edited the closest page, "{experts.closest.title}"'
    return "the admins" if several else "an admin"
