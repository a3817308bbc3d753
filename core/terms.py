"""The terms that keyword search matches. Stored postings depend on every detail here."""

import hashlib
import re
import unicodedata
from functools import lru_cache

import Stemmer

_WORD = re.compile(r"[^\W_]+")
_APOSTROPHE_ENDING = re.compile(r"(?<=\w)['\u2019](s|t|d|m|ll|re|ve)\b")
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


def terms(text: str) -> list[int]:
    """The hashed stems of the words that carry meaning, in order."""
    plain = _ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return [_term(word) for word in _WORD.findall(_APOSTROPHE_ENDING.sub("", plain)) if word not in _COMMON]


@lru_cache(maxsize=100_000)
def _term(word: str) -> int:
    # A stemmer must not be shared between threads.
    stem: str = Stemmer.Stemmer("english", 0).stemWord(word)
    return int.from_bytes(hashlib.blake2b(stem.encode(), digest_size=8).digest(), signed=True)
