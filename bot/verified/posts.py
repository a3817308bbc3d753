"""A verified answer as a post: for its reader, and for an expert who may change it."""

from dataclasses import replace

from bot.platform import Button, Kind, Post, Quote
from bot.posts import post_of
from core.search.verified import ReviewReason, VerifiedAnswer
from core.settings.schema import Settings
from core.verified.reply import VerifiedReply
from core.verified.service import version_of

_UNTIL_REVIEWED = {
    ReviewReason.SOURCE_CHANGED: "A source has changed, so I do not give this answer until it is confirmed.",
    ReviewReason.OVERDUE: "Its review is due, so I give it only where no document answers, and with a warning.",
}


def for_reader(settings: Settings, answer: VerifiedAnswer) -> Post:
    """Return the answer with its mark and its sources, and without buttons."""
    return replace(post_of(VerifiedReply(verified=answer), settings, ""), votes=False, buttons=())


def for_expert(settings: Settings, answer: VerifiedAnswer, words: str, *, confirm: bool = False) -> Post:
    """Return all of an answer after these words, with buttons to edit and retire it, and to confirm one that is due."""
    subject, shown = subject_of(answer.id, version_of(answer.verified)), for_reader(settings, answer)
    buttons = [Button("Edit", Kind.VERIFIED_FORM, subject), retire_button(subject)]
    if answer.review or confirm:
        buttons.insert(0, Button("Confirm", Kind.VERIFIED_CONFIRM, subject))
    if answer.review in _UNTIL_REVIEWED:
        words += f" {_UNTIL_REVIEWED[answer.review]}"
    facts = f"{dates_of(answer)} Readers: {_readers_of(answer)}."
    quotes = (own_words(f"Question: {' / '.join(answer.wordings)}"), *shown.quotes, own_words(facts))
    return Post(words, quotes, shown.sources, buttons=tuple(buttons))


def subject_of(id: int, version: str) -> str:
    """Return what the buttons on one state of an answer hand back."""
    return f"answer:{id}:{version}"


def retire_button(subject: str) -> Button:
    return Button("Retire", Kind.VERIFIED_RETIRE, subject)


def dates_of(answer: VerifiedAnswer) -> str:
    by = answer.author or "an erased person"
    return f"Last verified by {by} on {answer.verified.date()}, for review on {answer.review_date.date()}."


def own_words(text: str) -> Quote:
    return Quote(text, is_quoted=False)


def _readers_of(answer: VerifiedAnswer) -> str:
    if not answer.readers:
        return "whoever can read its sources"
    named = ", ".join(answer.readers)
    return f"{named}, if they can read its sources" if answer.sources else named
