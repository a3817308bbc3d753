"""The terms that keyword search matches. Stored postings depend on every detail here."""

import hashlib
import re
import unicodedata
from functools import lru_cache

import Stemmer

from core.language.identifiers import LOWERED, RAISED, as_typed, identifiers
from core.language.languages import STEMMERS
from core.language.text import UNSPACED

TERMS_VERSION = 2
"""Raise this when `terms` gives other terms for the same text.

The next sync of each source then reads every document again and replaces its postings. Vectors are kept.
"""
# Arabic and Indic vowel signs are not word characters to `re`.
_WORD = re.compile(rf"[{UNSPACED}]+|(?:[^\W_{UNSPACED}]|[\u064b-\u065f\u0900-\u0963\u0966-\u0dff])+")
_ASCII_WORD = re.compile(r"[a-z0-9]+")
_DIGIT = re.compile(r"\d")
_IS_UNSPACED = re.compile(f"[{UNSPACED}]")
_APOSTROPHE_ENDING = re.compile(r"['\u2019](?<=\w.)(s|t|d|m|ll|re|ve)\b")
_SHIFTED = re.compile(f"[{RAISED}ⁿ]+|[{LOWERED}]+")
_ACCENT = re.compile("[\u0300-\u036f]")
# "it" and "us" are missing on purpose: in a company they are usually IT and the US.
_COMMON = frozenset(
    re.findall(
        r"\w+",
        """a about am an and any are as at be been but by can could did do does for from had has have how i
        if in into is me my of on or our please should so than that the their them then there these they
        this to was we were what when where which who why will with would you your""",
    )
)


def terms(text: str, language: str) -> list[int]:
    """Return the hashed stems of the words that carry meaning, in order, and then each identifier's terms."""
    text = as_typed(text)
    # An identifier has a digit and no space, and the search for one is slow.
    candidates = " ".join([word for word in text.split() if not word.isalpha() and _DIGIT.search(word)])
    return [term_of(word, language) for word in words(text, language)] + [
        term_of(part, "") for parts in identifiers(candidates) for part in _spellings(parts, text)
    ]


def words(text: str, language: str) -> list[str]:
    """Return the words that carry meaning. Text without spaces gives each pair of characters."""
    if not text.isascii():
        # Normalizing alone would make 451 of 45¹.
        text = unicodedata.normalize("NFKC", _SHIFTED.sub(r" \g<0> ", as_typed(text)))
    text = _APOSTROPHE_ENDING.sub("", text.casefold())
    found = (_ASCII_WORD if text.isascii() else _WORD).findall(text)
    if not text.isascii() and _IS_UNSPACED.search(text):
        found = [part for word in found for part in _pairs_if_unspaced(word)]
    return [word for word in found if word not in _COMMON] if language == "en" else found


def _pairs_if_unspaced(word: str) -> list[str]:
    return [word[at : at + 2] for at in range(max(len(word) - 1, 1))] if _IS_UNSPACED.match(word) else [word]


def _spellings(parts: tuple[str, ...], text: str) -> list[str]:
    """Return an identifier's other spelling, so that TS-999 is also found as TS999, and TS999 as TS 999."""
    return [whole] if (whole := "".join(parts)) not in text.lower() else [part for part in parts if len(part) > 1]


@lru_cache(maxsize=100_000)
def term_of(word: str, language: str) -> int:
    """Return the 64-bit hash of a word's stem."""
    # A stemmer must not be shared between threads. Some need the accents, which people often leave out.
    if language in STEMMERS:
        word = Stemmer.Stemmer(STEMMERS[language], 0).stemWord(_without_accents(word) if language == "en" else word)
    return int.from_bytes(hashlib.blake2b(_without_accents(word).encode(), digest_size=8).digest(), signed=True)


def _without_accents(word: str) -> str:
    return _ACCENT.sub("", unicodedata.normalize("NFKD", word))
