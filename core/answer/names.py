"""The names in a question or a claim. A passage that lacks one is about something else, however alike it reads."""

import re

from core.language.question import focus_of
from core.language.terms import terms
from core.models.vocabulary import Vocabulary
from core.search.retriever import Retrieval

_MAX_INITIALS = 5
_WORD = re.compile(r"(?<=\w)\W+([^\W\d_]{2,}|(?<![$€£])(?:1\d|20)\d\d)\b(?!-\d)")
_KIND_AND_NAME = re.compile(r"\b(Project|Operation|Team|Squad|Building|Room|Campus) ([A-Z][a-z]+)")
_GLOSSED = re.compile(r"(?:[A-Z][\w&-]* )+\([^()]*\)|\([^()]*\)")
# "On weekdays" answers a question about Monday, and a rule for all year one about June.
_DAY_OR_MONTH = re.compile(
    r"(?:mon|tues|wednes|thurs|fri|satur|sun)days?|(?:jan|febr)uary|march|april|june|july|august|october"
    r"|(?:sept|nov|dec)ember",
    re.IGNORECASE,
)
_NAMES_ARE_NOT_MARKED = ("de", "lb")


def missing_names(retrieval: Retrieval, text: str, vocabulary: Vocabulary, language: str) -> dict[str, float]:
    """Return the names in the asking part of the question that the text lacks, each with how rare it is.

    A name is a year, a word that is usually capitalised, or an unusual word that is nowhere in scope.
    One that has another in brackets is left out.
    """
    present, missing = set(terms(text, language)), {}
    for word in _WORD.findall(_GLOSSED.sub("", focus_of(retrieval.query.asked, language))):
        own = set(terms(word, language))
        if not own - present or _DAY_OR_MONTH.fullmatch(word) or _is_spelled_out(word, text):
            continue
        is_strange = own.isdisjoint(retrieval.normalized_idf) and not vocabulary.is_common_word(word)
        if word.isdigit() or (language not in _NAMES_ARE_NOT_MARKED and (is_strange or not word[0].islower())):
            missing[word] = max(map(retrieval.rarity, own - present))
    return missing


def names_in(claim: str, vocabulary: Vocabulary, language: str) -> list[str]:
    """Return the names in a written sentence: its channels, and its capitalised words that are no everyday ones."""
    names: list[str] = re.findall(r"(?<!\w)#(\w[\w-]*)", claim)
    for found in re.finditer(r"((?<=[\w,]) )?\b([^\W\d_]{2,})", claim):
        inside, word = found.groups()
        if word[0].islower() or language in _NAMES_ARE_NOT_MARKED or _DAY_OR_MONTH.fullmatch(word):
            continue
        if not vocabulary.is_lower_case(word.lower()) and (inside or vocabulary.is_proper_name(word)):
            names.append(word)
    return names


def names_another(retrieval: Retrieval, sentence: str, around: str, language: str) -> bool:
    """Tell whether a sentence is about "Project Owl", and the question about a "project falcon" that no page has."""
    asked = focus_of(retrieval.query.asked, language).lower()
    present = set(terms(around, language))
    for kind, name in _KIND_AND_NAME.findall(sentence) if language == "en" else ():
        if name.lower() not in asked:
            for word in re.findall(rf"\b{kind.lower()} ([a-z]+)", asked):
                own = set(terms(word, language))
                if own and own.isdisjoint(present) and own.isdisjoint(retrieval.normalized_idf):
                    return True
    return False


def narrows_question(name: str, question: str) -> bool:
    """Tell whether a name says where or for whom something holds, as in "the limit in Paris"."""
    return re.search(rf"\b(?:in|at|for|about) {name}\b(?! \w)|\bin {name}\b", question) is not None


def _is_spelled_out(name: str, text: str) -> bool:
    """Tell whether the name is initials, and the text has words that start with them."""
    pattern = r"\w+ (?:of |and |for )?".join(name.upper())
    return len(name) <= _MAX_INITIALS and re.search(pattern, text) is not None
