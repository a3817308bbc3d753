"""What an expert is sent, and what the asker gets back. None of it holds anything from a document."""

from bot.platform import Button, Kind, Post, Quote
from core.hand_off.types import ExpertReply, HandOff


def question_post(hand_off: HandOff, *, is_reminder: bool = False) -> Post:
    """Return the asker's address and their text, with the experts' buttons."""
    words = f"{hand_off.asker} asks for an expert's answer to this:"
    if is_reminder:
        words = f"A reminder, and the only one: {hand_off.asker} is still waiting for an answer to this:"
    buttons = (
        Button("Reply", Kind.REPLY_FORM, str(hand_off.id)),
        Button("I cannot answer", Kind.PASS, str(hand_off.id)),
    )
    return Post(words, (Quote(hand_off.text),), buttons=buttons)


def reply_post(reply: ExpertReply) -> Post:
    """Return a reply for its asker, under their question."""
    said = Quote(f"{reply.expert} replied:", is_quoted=False)
    return Post("You asked an expert:", (Quote(reply.hand_off.text), said, Quote(**vars(reply.paragraph))))


def thread_post(reply: ExpertReply) -> Post:
    """Return a reply for the thread. The question stays out, since the asker may have added to it in private."""
    return Post(f"{reply.expert} was asked about this, and replied:", (Quote(**vars(reply.paragraph)),))
