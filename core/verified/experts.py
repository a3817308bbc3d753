"""Experts' areas, which the settings name by source, space or topic."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from core.access.rules import fold
from core.documents.document import Document
from core.gate.scope import Scope
from core.language.terms import terms
from core.settings.schema import Area, Settings
from core.verified.store import SQL

_SPELLED_LIKE_A_PRONOUN = re.compile(r"\b(?:IT|US)\b")
_PRONOUN = re.compile(r"\b(?:[Ii]ts?|ITS|[Uu]s)\b")


@dataclass(frozen=True)
class Page:
    """A document, with the Confluence space that it is in."""

    document: Document
    space: str | None


def pages_of(scope: Scope, documents: Sequence[Document]) -> list[Page]:
    """Return each of the documents that is in scope with its space, in order."""
    rows = scope.read(SQL["spaces"], sources=[each.source for each in documents], keys=[each.id for each in documents])
    spaces = {(row.source, row.key): row.space for row in rows}
    return [Page(each, spaces[each.source, each.id]) for each in documents if (each.source, each.id) in spaces]


def areas_for(settings: Settings, question: str, page: Page | None) -> list[str]:
    """Return the names of the areas that cover a question or its closest page: by topic, then space, then source."""
    areas = settings.experts.items()
    names = [name for name, area in areas if has_topic(area, question, settings.search.language)]
    if page:
        names += [name for name, area in areas if _has_space(area, page)]
        names += [name for name, area in areas if has_page(area, page)]
    return list(dict.fromkeys(names))


def has_topic(area: Area, question: str, language: str) -> bool:
    """Tell whether the question has every word of one of the area's topics, in any form and order.

    A topic's IT or US must be in capitals in the question too, or every "it" would have that topic.
    """
    for topic in area.topics:
        asked = _PRONOUN.sub("", question) if _SPELLED_LIKE_A_PRONOUN.search(topic) else question
        if (words := terms(topic, language)) and set(terms(asked, language)).issuperset(words):
            return True
    return False


def has_page(area: Area, page: Page) -> bool:
    return page.document.source in area.sources or _has_space(area, page)


def _has_space(area: Area, page: Page) -> bool:
    """Tell whether the page is in one of the area's Confluence spaces, SharePoint sites or folders."""
    document = page.document
    path = fold(unquote(urlsplit(document.url or "").path))
    for space in area.spaces:
        source, _, name = space.partition(":")
        name = fold(name).strip("/")
        is_in_site = path.startswith((f"/sites/{name}/", f"/teams/{name}/"))
        is_in_folder = fold(document.id).startswith(f"{name}/")
        if source == document.source and (name == fold(page.space or "") or is_in_site or is_in_folder):
            return True
    return False
