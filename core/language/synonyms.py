"""Other ways of saying what a question says, from a built-in list of workplace English.

The reranker is small, and looks for the asker's own words. So it reads "reimburse" as "pay back" if that was asked.
A reply still quotes the document as it is.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from itertools import permutations
from typing import NamedTuple

from core.language.terms import term_of

_WORD = re.compile(r"[^\W_]+")
_LONGEST_ENTRY = 3
Stems = tuple[int, ...]


class Synonym(NamedTuple):
    """Some of a question's words, and another way of saying them."""

    typed: str
    own: Stems
    other: str
    other_stems: Stems


def synonym_of(typed: str, other: str) -> Synonym:
    return Synonym(typed, _stems(typed), other, _stems(other))


def synonyms_in(question: str, language: str) -> tuple[Synonym, ...]:
    """Return the synonyms of a question's words and phrases. "Sick leave" is looked up whole, and not as "leave"."""
    if language != "en":
        return ()
    words, stems = list(_WORD.finditer(question)), _stems(question)
    found: list[Synonym] = []
    start = 0
    while start < len(stems):
        phrases = (stems[start : start + length] for length in range(_LONGEST_ENTRY, 0, -1))
        own = next((phrase for phrase in phrases if phrase in _thesaurus()), stems[start : start + 1])
        typed = question[words[start].start() : words[start + len(own) - 1].end()]
        others = (synonym_of(typed, other) for other in _thesaurus().get(own, ()))
        # A question that has both words, as in "is a gift a present?", means two things by them.
        found += [other for other in others if not set(other.other_stems) <= set(stems)]
        start += len(own)
    return tuple(found)


def in_askers_words(text: str, synonyms: Sequence[Synonym]) -> str:
    """Return a text with the asker's words in place of their synonyms, unless it has those words already."""
    stems = _stems(text) if synonyms else ()
    present = set(stems)
    usable = [each for each in synonyms if present.issuperset(each.other_stems) and not _places(each.own, stems)]
    if not usable:
        return text
    swaps = [(start, synonym) for synonym in usable for start in _places(synonym.other_stems, stems)]
    words, reworded, position = list(_WORD.finditer(text)), "", 0
    for start, synonym in sorted(swaps, key=lambda swap: (swap[0], -len(swap[1].other_stems))):
        # "IT" is an abbreviation, and "it" is not.
        is_meant = not synonym.other.isupper() or words[start][0].removesuffix("s").isupper()
        if is_meant and words[start].start() >= position:
            reworded += text[position : words[start].start()] + synonym.typed
            position = words[start + len(synonym.other_stems) - 1].end()
    return reworded + text[position:]


def has_synonyms(word: str, language: str) -> bool:
    """Tell whether the list knows a word, which is then no typing error."""
    return language == "en" and _stems(word) in _thesaurus()


def _stems(text: str) -> Stems:
    return tuple([term_of(word.lower(), "en") for word in _WORD.findall(text)])


def _places(phrase: Stems, stems: Stems) -> list[int]:
    """Return each place where the stems have this phrase."""
    return [at for at, stem in enumerate(stems) if stem in phrase[:1] and stems[at : at + len(phrase)] == phrase]


@cache
def _thesaurus() -> dict[Stems, list[str]]:
    """Return the entries that may stand for each entry of synonyms.txt."""
    others: dict[Stems, list[str]] = defaultdict(list)
    for line in files("core.language").joinpath("synonyms.txt").read_text(encoding="utf-8").splitlines():
        entries = [] if line.startswith("#") else line.split(", ")
        for one, other in permutations(entries, 2):
            if not (one.endswith("?") and other.endswith("?")):
                others[_stems(one)].append(other.removesuffix("?"))
    return dict(others)
