"""Finding the documents that the operator or an admin names."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial
from typing import Any, Self

from core.access.audience import Account, Audience
from core.access.rules import fold
from core.db.database import Database
from core.db.queries import Queries
from core.gate.scope import Scope, admin_scope, author_scope, open_scope
from core.language.text import one_line
from core.settings.schema import Settings

SQL = Queries("core.documents", "lookup")
_PAGE_LINK = re.compile(r"https?://.*(?:[?&]pageId=|/pages/|/blog/\d{4}/\d\d/\d\d/)(\d+)")
_SUGGESTED = 3
_SIMILARITY = 0.7


@dataclass(frozen=True)
class CallerScope:
    """The documents that whoever gave a command may be told about.

    It is opened only while it is read, since an open scope holds one of the pool's few connections.
    """

    open: Callable[[], AbstractContextManager[Scope]]
    is_operator: bool = False
    """Only the operator may name items that are not indexed, or no longer stored."""

    @classmethod
    def of_admin(cls, database: Database, settings: Settings, admin: Account) -> Self:
        """Return what the admin could read if nothing were hidden or paused."""
        return cls(partial(admin_scope, database, settings, admin))

    @classmethod
    def of_author(cls, database: Database, settings: Settings, author: Account) -> Self:
        """Return what the person may read now, with the verified answers that they may read or have written."""
        return cls(partial(author_scope, database, settings, author))

    @classmethod
    def of_reader(cls, database: Database, settings: Settings, reader: Account) -> Self:
        """Return what the person may read now."""
        return cls(partial(open_scope, database, settings, Audience(reader)))


def find_named(scope: Scope, name: str) -> list[Any]:
    """Return the rows of the items in scope that have this id, SOURCE:ID, link or title.

    Forbidden and missing items both give an empty list.
    """
    link = _PAGE_LINK.match(name)
    return scope.read(SQL["find"], name=one_line(name), page=link and link[1])


def suggest_titles(scope: CallerScope, name: str) -> str:
    """Return a sentence that offers the titles nearest to a name that fits no document, or "" if none is near.

    Only titles in scope are read, so the sentence is the same whether or not a forbidden document exists.
    """
    with scope.open() as opened:
        rows = opened.read(SQL["all_titles"], unindexed=scope.is_operator)
    titles = {fold(row.title): row.title for row in sorted(rows)}
    wanted = fold(one_line(name))
    words = re.findall(r"\w+", wanted)
    # Part of a long title is not similar to all of it, so titles that hold every word count too.
    holding_words = [title for title in titles if words and all(word in title for word in words)]
    similar = get_close_matches(wanted, titles, _SUGGESTED, _SIMILARITY)
    nearest = list(dict.fromkeys([*similar, *sorted(holding_words, key=len)]))[:_SUGGESTED]
    quoted = " or ".join(f'"{titles[title]}"' for title in nearest)
    return f"Did you mean {quoted}?" if nearest else ""
