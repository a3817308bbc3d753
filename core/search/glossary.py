"""Adding other names for what a question mentions: from the settings, and as the documents in scope define them."""

import re
from dataclasses import replace

from core.language.synonyms import synonym_of
from core.language.terms import terms
from core.models.vocabulary import Vocabulary
from core.search.corpus import SQL, ScopedCorpus
from core.search.keywords import frequencies
from core.search.query import Query
from core.settings.schema import SearchSettings

_MAX_ADDED = 4
_MOSTLY, _FEW = 3, 10


def expand(corpus: ScopedCorpus, settings: SearchSettings, vocabulary: Vocabulary, query: Query) -> Query:
    """Return the query with other names added in brackets after the asker's own, so that both are searched for.

    In English they are also its synonyms. Read with both names, it would fit best the page that defines them.
    """
    text, taken = query.asked, set[str]()
    pairs = [(term, other) for term, others in settings.glossary.items() for other in others]
    stated = {term.casefold() for term, _ in pairs}
    defined = _abbreviations_in(corpus, settings, vocabulary, text)
    pairs += [pair for pair in defined if stated.isdisjoint(map(str.casefold, pair))]
    added: dict[int, list[str]] = {}
    synonyms = []
    for pair in pairs:
        for typed, other in (pair, pair[::-1]):
            match = _find_name(vocabulary, text, typed)
            if match and not _find_name(vocabulary, text, other) and other not in taken and len(taken) < _MAX_ADDED:
                added.setdefault(match.end(), []).append(other)
                taken.add(other)
                synonyms.append(synonym_of(match[0], other))
    for end in sorted(added, reverse=True):
        text = f"{text[:end]} ({', '.join(added[end])}){text[end:]}"
    return replace(query, text=text, synonyms=tuple(synonyms) if settings.language == "en" else ())


def _abbreviations_in(
    corpus: ScopedCorpus, settings: SearchSettings, vocabulary: Vocabulary, text: str
) -> list[tuple[str, str]]:
    """Return (the asker's name, the other name) for each abbreviation in the text that documents define.

    Where documents differ on what an abbreviation means, the majority wins.
    """
    rows = corpus.scope.read(SQL["abbreviations"], terms=terms(text, settings.language))
    pairs: dict[str, tuple[str, str]] = {}
    for short, meaning, _ in rows:
        if _find_name(vocabulary, text, meaning):
            pairs[short] = meaning, short
        elif _find_name(vocabulary, text, short):
            pairs.setdefault(short, (short, meaning))
    return _worth_adding(corpus, settings.language, list(pairs.values())) if pairs else []


def _worth_adding(corpus: ScopedCorpus, language: str, pairs: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Drop the pairs whose other name documents seldom use. It would only find the pages that introduce it."""
    own_terms = {name: terms(name, language) for pair in pairs for name in pair}
    counts = frequencies(corpus, {term for each in own_terms.values() for term in each})
    uses = {name: min((counts.get(term, 0) for term in each), default=0) for name, each in own_terms.items()}
    return [(own, other) for own, other in pairs if uses[own] <= _MOSTLY * uses[other] + _FEW]


def _find_name(vocabulary: Vocabulary, text: str, name: str) -> re.Match[str] | None:
    """Return the first mention of a name in the text, or None.

    Case is ignored, so "pto" finds PTO. The exception is a name in capitals that spells a common word, such as IT.
    """
    pattern = r"[\s-]+".join(map(re.escape, re.split(r"[\s-]+", name)))
    edge = r"[^\W\u0e00-\ud7af]"
    for found in re.finditer(rf"(?<!{edge})({pattern})s?(?!{edge})", text, re.IGNORECASE):
        if not name.isupper() or found[1] == name:
            return found
        if not vocabulary.is_common_word(found[0].lower()):
            return found
    return None
