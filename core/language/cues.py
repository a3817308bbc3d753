"""Signs in a document's text that it holds a certain kind of answer. They know English, and miss other languages."""

import re

_NUMBER = r"(?:\d+|one|two|three|four|five|six|seven|eight|nine|ten|twelve)"
_AMOUNT = re.compile(
    rf"[$€£]\s?\d|\d\s?(?:%|percent|[kmg]b\b)|\b{_NUMBER}\)?\+?[\s-]*(?:business |calendar |working |work)?"
    r"(?:day|week|month|year|hour|minute|usd|euro|dollar|pound)",
    re.IGNORECASE,
)
_CONTACT = re.compile(r"(?<!\w)[#@][a-z]|\w@\w|https?://")
_DENIAL = re.compile(
    r"\b(?:(?<!but )not|not(?! limited to)|never|no|cannot|prohibited|forbidden|banned)\b|n['\u2019]t\b", re.IGNORECASE
)
_SOLUTION = (
    r"(?:answer|resolution|resolving the \w+|solutions?|workarounds?|(?:local |the )?fix(?:es)?|remediation|remedy)"
)
_SOLUTION_LABEL = re.compile(rf"(?i:{_SOLUTION})(?:/\w+)?(?::|$)|{_SOLUTION.upper().replace('W+', 'w+')}\b")
_CAPITAL_LABEL = re.compile(r"[A-Z]{5,}\b")


def has_amount(text: str) -> bool:
    """Tell whether the text states a sum of money, a share, a size or a length of time."""
    return _AMOUNT.search(text) is not None


def has_contact(text: str) -> bool:
    """Tell whether the text names a channel, a handle or an address."""
    return _CONTACT.search(text) is not None


def has_denial(text: str) -> bool:
    """Tell whether the text says that something is not so, or not allowed."""
    return _DENIAL.search(text) is not None


def opens_solution(line: str) -> bool:
    """Tell whether a heading or a line is, or starts with, a label such as "Solution:" or "WORKAROUND"."""
    return _SOLUTION_LABEL.match(line) is not None


def opens_with_capitals(line: str) -> bool:
    """Tell whether a line starts with a word in capitals, which plain text uses for a heading."""
    return _CAPITAL_LABEL.match(line) is not None
