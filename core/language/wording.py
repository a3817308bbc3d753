"""Numbers and times in words."""

from collections.abc import Sequence
from datetime import UTC, datetime


def count(number: int, noun: str) -> str:
    """Return a number with its noun, such as "1 file" or "1,200 files"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def people(number: int) -> str:
    """Return a number of people in words, such as "1 person"."""
    return "1 person" if number == 1 else f"{number:,} people"


def listing(names: Sequence[str], conjunction: str = "and") -> str:
    """Return names as a sentence lists them, such as "a, b and c"."""
    return f" {conjunction} ".join(filter(None, (", ".join(names[:-1]), *names[-1:])))


def ago(time: datetime) -> str:
    """Return how long ago a time was, such as "3 hours ago"."""
    seconds = (datetime.now(UTC) - time).total_seconds()
    for unit, size in (("day", 86400), ("hour", 3600), ("minute", 60)):
        if seconds >= size:
            return f"{count(int(seconds // size), unit)} ago"
    return "just now"
