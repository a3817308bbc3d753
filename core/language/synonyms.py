"""Other ways of saying what a question says, from a built-in list of workplace English.

The reranker is small, and looks for the asker's own words. So it reads "reimburse" as "pay back" if that was asked.
A reply still quotes the document as it is.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cache, lru_cache
from importlib.resources import files
from itertools import permutations
from typing import NamedTuple

import Stemmer

_WORD = re.compile(r"[^\W_]+")
_INFLECTION = re.compile(r"(?:ing|ed|(?<!s)s)$")
_LONGEST_ENTRY = 3
Stems = tuple[str, ...]


class Synonym(NamedTuple):
    """Some of a question's words, and another way of saying them."""

    typed: str
    typed_stems: Stems
    other: str
    other_stems: Stems


def synonym_of(typed: str, other: str) -> Synonym:
    return Synonym(typed, _stems(typed), other, _stems(other))


def synonyms_in(question: str, language: str) -> tuple[Synonym, ...]:
    """Return the synonyms of a question's words and phrases."""
    if language != "en":
        return ()
    words, stems = list(_WORD.finditer(question)), _stems(question)
    found: dict[Stems, Synonym] = {}
    for start, phrase in _phrases(stems, ()):
        typed = question[words[start].start() : words[start + len(phrase) - 1].end()]
        for synonym in (synonym_of(typed, other) for other in _thesaurus().get(phrase, ())):
            # A question that has both words, as in "is my boss my supervisor?", means two things by them.
            if not set(synonym.other_stems) <= set(stems):
                found.setdefault(synonym.other_stems, synonym)
    return tuple(found.values())


def in_askers_words(text: str, synonyms: Sequence[Synonym]) -> str:
    """Return a text with the asker's words in place of their synonyms, unless it has those words already."""
    stems = _stems(text) if synonyms else ()
    joined = f" {' '.join(stems)} "

    def has(phrase: Stems) -> bool:
        return f" {' '.join(phrase)} " in joined

    usable = {each.other_stems: each for each in synonyms if has(each.other_stems) and not has(each.typed_stems)}
    if not usable:
        return text
    words, reworded, position = list(_WORD.finditer(text)), "", 0
    for start, phrase in _phrases(stems, usable):
        synonym = usable.get(phrase)
        # "IT" is an abbreviation, and "it" is not.
        if synonym and (not synonym.other.isupper() or words[start][0].removesuffix("s").isupper()):
            reworded += text[position : words[start].start()] + synonym.typed
            position = words[start + len(phrase) - 1].end()
    return reworded + text[position:]


def has_synonyms(word: str, language: str) -> bool:
    """Tell whether the list knows a word, which is then no typing error."""
    return language == "en" and _stems(word) in _thesaurus()


def _phrases(stems: Stems, others: Collection[Stems]) -> Iterator[tuple[int, Stems]]:
    """Yield the longest entries of the list or of `others`, each after its place. "Sick leave" is not "leave"."""
    known, start = _thesaurus(), 0
    lengths = sorted({*range(1, _LONGEST_ENTRY + 1), *map(len, others)} - {0}, reverse=True)
    while start < len(stems):
        tried = (stems[start : start + length] for length in lengths)
        if phrase := next((each for each in tried if each in known or each in others), ()):
            yield start, phrase
        start += len(phrase) or 1


def _stems(text: str) -> Stems:
    return tuple(map(_stem, _WORD.findall(text)))


@lru_cache(maxsize=50_000)
def _stem(word: str) -> str:
    """Return a word without its inflection. The keyword search's stemmer would also make "allowance" of "allowed"."""
    stem, base = str(Stemmer.Stemmer("english", 0).stemWord(word.lower())), _INFLECTION.sub("", word.lower())
    return stem if len(base) <= len(stem) + 1 else base.rstrip("e").replace("y", "i")


@cache
def _thesaurus() -> dict[Stems, list[str]]:
    """Return for each entry of synonyms.txt those that a document may have in its place."""
    others: dict[Stems, list[str]] = defaultdict(list)
    for line in files("core.language").joinpath("synonyms.txt").read_text(encoding="utf-8").splitlines():
        entries = [] if line.startswith("#") else line.split(", ")
        for one, other in permutations(entries, 2):
            others[_stems(one)] += [] if other.endswith("?") else [other]
    return dict(others)
