"""Which verified answers someone must be asked to review, and the record that they were asked."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from core.access.audience import Account
from core.db.database import Database
from core.db.queries import Queries
from core.gate.readers import identify
from core.gate.scope import is_paused
from core.settings.schema import Settings
from core.verified.rights import is_expert_or_admin

SQL = Queries("core.verified", "reviews")
AUTHOR_LEFT = "author left"
LEASE = timedelta(minutes=5)


@dataclass(frozen=True, kw_only=True)
class Review:
    """A review that is due. It holds no text, since those who are asked may not read the answer."""

    id: int
    reason: str
    """A `ReviewReason`, or `AUTHOR_LEFT` for an answer that still has its mark."""
    verified: datetime
    author: str | None
    """None if the review falls to the admins."""


def due_reviews(database: Database, settings: Settings, id: int | None = None) -> list[Review]:
    """Return the reviews that nobody who is still here has been asked for, or only that of the answer with this id.

    There are none while answers are paused, since nobody could be shown one.
    """
    with database.snapshot() as connection:
        rows = [] if is_paused(connection) else connection.execute(SQL["states"], {"id": id}).fetchall()
        accounts = [Account(author) for author in {row.author for row in rows if row.author}]
        readers = identify(connection, settings, accounts, rights=False) if accounts else []
    may_review, has_left = set(), set()
    for account, reader in zip(accounts, readers, strict=True):
        if is_expert_or_admin(settings, account, reader):
            may_review.add(account.address)
        elif reader.standing != "employee" and not reader.blocked:
            has_left.add(account.address)

    reviews = []
    for row in rows:
        reason = row.reason or (AUTHOR_LEFT if row.author in has_left else None)
        author = row.author if row.author in may_review else None
        was_asked_for = reason == row.review_asked_for and (author or row.review_asked_admins)
        if reason and not was_asked_for:
            reviews.append(Review(id=row.id, reason=reason, verified=row.verified, author=author))
        elif row.review_asked_for and not reason:
            # The reason has passed by itself, as when an edit is undone. If it comes again, someone must be asked.
            database.run(SQL["forget_asked"], id=row.id)
    return reviews


def claim_review(database: Database, settings: Settings, id: int, claimant: int) -> Review | None:
    """Return an answer's review if it is due and no other claimant is asking for it, and lease it."""
    if not database.run(SQL["claim"], id=id, claimant=claimant, lease=LEASE):
        return None
    # It is read after the claim, since the last claimant may have asked for it by now.
    if not (due := due_reviews(database, settings, id)):
        release_review(database, id, claimant)
    return next(iter(due), None)


def release_review(database: Database, id: int, claimant: int) -> None:
    database.run(SQL["release"], id=id, claimant=claimant)


def record_asked(database: Database, review: Review, *, admins: bool) -> None:
    """Note that a review was asked for. It comes up again for another reason, or if its author then leaves."""
    database.run(SQL["record_asked"], id=review.id, reason=review.reason, verified=review.verified, admins=admins)
