"""The abbreviations that a document defines, as in "paid time off (PTO)" or "PTO (paid time off)"."""

import re

_SHORT = r"[A-Z][A-Za-z&]{0,6}[A-Z]"
_LONG_FIRST = re.compile(rf"\(\s*[\"\u201c]?({_SHORT})s?[\"\u201d]?\s*\)")
_SHORT_FIRST = re.compile(
    rf"\b({_SHORT})s?(?:\s*\(|\s+(?:stands for|is short for|means)\s+|\s*[:=]\s+|\s+[-\u2013\u2014]\s+| \| [^|:\n]+: )"
    r"(?=([^\n().,;:|]{3,100}))"
)
_WORD = re.compile(r"[^\W\d_]+(?:['\u2019]s)?")
_JOINING = frozenset({"a", "an", "and", "at", "by", "de", "for", "in", "of", "on", "the", "to", "und", "with"})


def abbreviations(text: str) -> dict[str, str]:
    """Return each abbreviation that the text defines, with its meaning.

    Only words whose initials spell the abbreviation count, so a remark in brackets defines nothing.
    """
    found: dict[str, str] = {}
    for match in _LONG_FIRST.finditer(text):
        before = re.split(r"[\n().;:|]", text[max(0, match.start() - 120) : match.start()])[-1].strip(' "\u201d')
        starts = reversed([word.start() for word in _WORD.finditer(before)])
        if meaning := next((before[at:] for at in starts if _spells(before[at:], match[1])), None):
            found.setdefault(match[1], meaning.strip())
    for short, after in _SHORT_FIRST.findall(text):
        ends = [word.end() for word in _WORD.finditer(after)]
        if meaning := next((after[:at] for at in ends if _spells(after[:at], short)), None):
            found.setdefault(short, re.sub(r"^\W*(?:(?:a|an|the) )?", "", meaning))
    return found


def _spells(phrase: str, short: str) -> bool:
    """Tell whether the phrase's initials spell the abbreviation. Words such as "of" may be skipped."""
    words = _WORD.findall(phrase.casefold())
    letters = short.casefold().replace("&", "")
    if not 1 < len(words) <= 2 * len(letters):
        return False
    unspelled = {letters}
    for word in words:
        after = {rest[1:] for rest in unspelled if rest.startswith(word[0])}
        unspelled = after | unspelled if word in _JOINING else after
    return "" in unspelled
