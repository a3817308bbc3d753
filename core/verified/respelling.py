"""Spelling an asked question's words as a stored question does, so that only real differences are left to judge."""

import re
from itertools import pairwise

from core.language.terms import words
from core.models.vocabulary import Vocabulary

_LETTERS = re.compile(r"[^\W\d_]+")
_SHORTEST_CORRECTED = 4
_SHORT_WORD = 5
_WORDS_IN_AN_ACRONYM = (2, 3, 4)


def respelled(question: str, stored: str, language: str, vocabulary: Vocabulary) -> str:
    """Return a tidied question with the stored one's spelling for typos, split or joined words, and acronyms."""
    known = _LETTERS.findall(stored)
    spellings = [*known, *(f"{word}s" for word in known)]
    acronyms = _acronyms(known, set(_LETTERS.findall(question)), language)

    def meant(found: re.Match[str]) -> str:
        word = found[0]
        if word in spellings:
            return word
        return acronyms.get(word) or next((each for each in spellings if _is_typo(word, each, vocabulary)), word)

    question = _LETTERS.sub(meant, question)
    for first, second in pairwise(known):
        if apart := re.search(rf"\b{first}[ -]{second}\b", stored):
            question = re.sub(rf"\b{first}[ -]?{second}\b", apart[0], question)
    for first, second in pairwise(_LETTERS.findall(question)):
        if first + second in known:
            question = re.sub(rf"\b{first}[ -]{second}\b", first + second, question)
    return question


def _acronyms(known: list[str], asked: set[str], language: str) -> dict[str, str]:
    """Return the runs of known words that the question lacks by their initials, such as "po" for "purchase order"."""
    found = {}
    for length in _WORDS_IN_AN_ACRONYM:
        for start in range(len(known) - length + 1):
            run = known[start : start + length]
            initials = "".join(word[0] for word in run)
            ends = [run[0], run[-1]]
            if asked.isdisjoint(ends) and all(words(each, language) for each in (*ends, initials)):
                found[initials] = " ".join(run)
    return found


def _is_typo(typed: str, word: str, vocabulary: Vocabulary) -> bool:
    """Tell whether what was typed is one keystroke away from a word. People seldom miss the first letter.

    An everyday word or a well-known name is more likely meant, as "employer" is beside "employee".
    """
    if len(typed) < _SHORTEST_CORRECTED or typed[0] != word[0] or abs(len(typed) - len(word)) > 1:
        return False
    if any(typed[:at] + typed[at + 1] + typed[at] + typed[at + 2 :] == word for at in range(1, len(typed) - 1)):
        return True
    if len(typed) == len(word):
        is_close = len(word) > _SHORT_WORD and sum(a != b for a, b in zip(typed, word, strict=True)) == 1
    else:
        shorter, longer = sorted((typed, word), key=len)
        is_close = any(longer[:at] + longer[at + 1 :] == shorter for at in range(len(longer)))
    return is_close and not (vocabulary.is_common_word(typed) or vocabulary.is_proper_name(typed))
