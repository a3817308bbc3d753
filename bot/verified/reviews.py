"""Asking authors, or else the admins, to review verified answers.

Each platform puts a message in its inbox for each review that is due. The first to reach the author asks them. If
none does, a second message asks the admins a little later. Messages expire, so what reached nobody is tried again.
"""

import logging

from bot import contacts
from bot.context import MessageContext
from bot.platform import Post, Unavailable
from bot.verified import posts
from core.db.database import Database
from core.db.queries import Queries
from core.search.verified import ReviewReason
from core.settings.schema import Settings
from core.verified.reviews import AUTHOR_LEFT, LEASE, Review, claim_review, due_reviews, record_asked, release_review
from core.verified.service import version_of

SQL = Queries("bot.verified", "reviews")
_AUTHOR, _ADMINS = "author", "admins"
# So that many reviews at once hold up no question.
_QUEUED_AT_ONCE = 10
log = logging.getLogger(__name__)


def queue_reviews(database: Database, settings: Settings, platform: str) -> None:
    """Put a few reviews that are due in a platform's inbox, unless they have been there lately."""
    keys, ids, whom = [], [], []
    for review in due_reviews(database, settings):
        whom.append(_AUTHOR if review.author else _ADMINS)
        keys.append(_key(review, whom[-1]))
        ids.append(str(review.id))
    if keys:
        database.run(SQL["queue"], platform=platform, keys=keys, ids=ids, whom=whom, limit=_QUEUED_AT_ONCE)


def ask_for_review(context: MessageContext) -> None:
    """Ask for a review that is still due. The message's text is the answer's id, and its sender says whom to ask."""
    id = int(context.message.text)
    review = next(iter(due_reviews(context.database, context.settings, id)), None)
    if not review:
        return
    admins = context.message.sender == _ADMINS or not review.author
    # They are found before the claim, so that a platform which cannot reach them keeps no other from asking.
    if people := _reach(context, review, admins=admins):
        if not (review := claim_review(context.database, context.settings, id, context.id)):
            return
        try:
            if context.replied or _tell_all(people, review, admins=admins):
                context.replied = True
                record_asked(context.database, review, admins=admins)
                return
        finally:
            release_review(context.database, id, context.id)
    if admins:
        log.warning("No admin could be asked on %s to review verified answer %s.", context.platform.name, id)
    else:
        later = {"key": _key(review, _ADMINS), "id": str(id), "whom": _ADMINS, "wait": 2 * LEASE}
        context.database.run(SQL["queue_later"], platform=context.platform.name, **later)


def _reach(context: MessageContext, review: Review, *, admins: bool) -> list[MessageContext]:
    """Return the admins, or the author, as far as they have an account here that has that standing."""
    addresses = context.settings.organization.admins if admins or not review.author else (review.author,)
    people = {}
    for address in addresses:
        if not (theirs := contacts.reach(context, address)):
            continue
        if theirs.is_admin if admins else _can_review(theirs, review):
            people[theirs.message.sender] = theirs
    return list(people.values())


def _can_review(author: MessageContext, review: Review) -> bool:
    """Tell whether the author has the standing, and can be shown the answer. Nobody can once a source is gone."""
    if not (author.is_admin or author.is_expert):
        return False
    is_gone = review.reason == ReviewReason.SOURCE_GONE
    return is_gone or bool(author.questions.verified.readable(author.account, review.id))


def _tell_all(people: list[MessageContext], review: Review, *, admins: bool) -> bool:
    """Send each person the request, and tell whether any got it. After one has, an outage must not repeat it."""
    told = False
    for theirs in people:
        try:
            told |= contacts.send_to(theirs, _request(theirs, review, admins=admins))
        except Unavailable:
            if not told:
                raise
    return told


def _request(theirs: MessageContext, review: Review, *, admins: bool) -> Post:
    """Return the request for one person. It shows the answer, and why it is due, only if they may read it."""
    words = f"Please review verified answer {review.id}."
    if admins:
        words += " Its author has left." if review.reason == AUTHOR_LEFT else " I cannot ask its author."
    if answers := theirs.questions.verified.readable(theirs.account, review.id):
        return posts.for_expert(theirs.settings, answers[0], words, confirm=True)
    words += (
        " I cannot show it, because a source is gone, or you are not among those who may read it. You can retire it,"
        " or ask whoever runs Refdesk to look at it with the command refdesk verified list."
    )
    return Post(words, buttons=(posts.retire_button(posts.subject_of(review.id, version_of(review.verified))),))


def _key(review: Review, whom: str) -> str:
    return f"review:{review.id}:{version_of(review.verified)}:{review.reason}:{whom}"
