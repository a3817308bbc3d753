"""How two tidied questions differ, as far as their words show. The patterns know English."""

import re

from core.language.question import focus_of
from core.language.terms import term_of, words
from core.models.vocabulary import Vocabulary

_SMALL_NUMBERS = ("one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve")
_NUMBER = re.compile(rf"(\d+(?:[.,]\d+)*)(k\b|\(k\))?|\b({'|'.join(_SMALL_NUMBERS)})\b")
_DIRECTION = re.compile(r"\b(from|to|into|onto) (?:(?:the|a|an|my|our) )?(?=(\w+))")
_CAPITALISED = re.compile(r"(?<=\w )[A-Z]\w+")
# People ask with these at work whatever the subject is.
_ASKING_WORDS = frozenset(
    re.findall(
        r"\w+",
        """able all allowed also anyone ask company get getting give go going got here it just know like long make many
        may might much must need needs no not office often ok okay one out permitted pls possible process put some
        someone somewhere still take up us use want way work""",
    )
)
_KINDS = {
    "amount": re.compile(r"\bhow (?:much|many|long|often|far|big|old|early|late|soon|fast)\b"),
    "person": re.compile(r"\b(?:who|whom|whose)\b"),
    "time": re.compile(
        r"\bwhen(?:'s| (?:do|does|is|are|will|did|was|must|should|can))\b|\bwhat (?:time|day|date|month)\b"
    ),
    "place": re.compile(r"\bwhere\b"),
    "reason": re.compile(r"\bwhy\b"),
    "way": re.compile(r"\bhow\b"),
    "": re.compile(r"\b(?:what|which)\b"),
    "yes or no": re.compile(r"^(?:am|is|are|was|were|do|does|did|can|could|may|must|should|will|would)\b"),
}


def unmatched(text: str, other: str, language: str) -> list[str]:
    """Return the words that say what a text is about, and that the other has in no form."""
    stems = {term_of(word, language) for word in words(other, language)}
    return [word for word in subject_words(text, language) if term_of(word, language) not in stems]


def subject_words(text: str, language: str) -> list[str]:
    """Return the words that say what a text is about, each once."""
    return [word for word in dict.fromkeys(words(text, language)) if word not in _ASKING_WORDS]


def has_other_number(question: str, stored: str) -> bool:
    """Tell whether each question has a number that the other lacks, such as another year, amount or error code."""
    asked, known = _numbers(question), _numbers(stored)
    return bool(asked - known and known - asked)


def has_other_name(question: str, wording: str, vocabulary: Vocabulary) -> bool:
    """Tell whether a question has a well-known name, such as a country, in place of one in the wording as stored."""
    capitalised = {word.lower() for word in _CAPITALISED.findall(wording)}
    dropped = [
        word for word in unmatched(wording, question, "en") if word in capitalised or vocabulary.is_proper_name(word)
    ]
    added = [word for word in unmatched(question, wording, "en") if vocabulary.is_proper_name(word)]
    # "French" may stand for "France".
    return bool(dropped and added) and {word[:2] for word in dropped}.isdisjoint(word[:2] for word in added)


def has_other_direction(question: str, stored: str) -> bool:
    """Tell whether one question goes to where the other comes from, or the two differ by an exchange of two words."""
    (asked_from, asked_to), (known_from, known_to) = _ends(question), _ends(stored)
    if (asked_from - asked_to) & (known_to - known_from) or (asked_to - asked_from) & (known_from - known_to):
        return True
    asked, known = question.split(), stored.split()
    if sorted(asked) != sorted(known):
        return False
    match [at for at, word in enumerate(asked) if word != known[at]]:
        case [first, last]:
            return asked[first + 1 : last] not in ([], ["and"], ["or"])
    return False


def asks_for_other_kind(question: str, stored: str) -> bool:
    """Tell whether they ask for different kinds of thing, such as a person and a time. "What" may ask for any."""
    asked, known = _kind(question), _kind(stored)
    return bool(asked and known and asked != known)


def _numbers(text: str) -> set[str]:
    """Return the numbers in a text as digits, so that "5,000" is "5k" and "8" is "eight"."""
    found = set()
    for digits, thousands, word in _NUMBER.findall(text):
        found.add(str(_SMALL_NUMBERS.index(word) + 1) if word else digits.replace(",", "") + "000" * bool(thousands))
    return found


def _ends(question: str) -> tuple[set[str], set[str]]:
    """Return the words that follow "from", and those that follow "to"."""
    found = [(way, word) for way, word in _DIRECTION.findall(question) if word not in _ASKING_WORDS]
    return {word for way, word in found if way == "from"}, {word for way, word in found if way != "from"}


def _kind(question: str) -> str:
    asking = focus_of(question, "en")
    return next((kind for kind, pattern in _KINDS.items() if pattern.search(asking)), "")
