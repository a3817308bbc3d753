"""A verified answer as its author typed it, and the checks that need no database."""

from dataclasses import dataclass, replace
from typing import Self

from pydantic import TypeAdapter, ValidationError

from core.audit.log import names_of
from core.errors import UsageError
from core.language.text import clean, one_line
from core.search.verified import VerifiedAnswer
from core.settings.values import Readers

REVIEW_DAYS = 180
MAX_REVIEW_DAYS = 3660
MAX_QUESTION = 500
MAX_TEXT = 4000
_MAX_ITEMS = {"rewordings": 20, "sources": 20, "readers": 200}


class DraftError(UsageError):
    """A draft cannot be saved. `field` names the part of it to correct, so that a form can point there."""

    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


@dataclass(frozen=True, kw_only=True)
class Draft:
    question: str
    text: str
    rewordings: tuple[str, ...] = ()
    sources: tuple[str, ...] = ()
    """Each an id, SOURCE:ID, link or title."""
    readers: tuple[str, ...] = ()
    """Each "everyone", an address, "group:NAME" or "group:SOURCE:NAME"."""
    review_days: int = REVIEW_DAYS

    @classmethod
    def of(cls, answer: VerifiedAnswer) -> Self:
        """Return the draft that would save a stored answer as it is."""
        return cls(
            question=answer.question,
            text=answer.text,
            rewordings=answer.rewordings,
            sources=tuple(names_of(answer.sources)),
            readers=answer.readers,
            review_days=answer.review_days,
        )

    def checked(self) -> Self:
        """Return the draft without control characters and repeats, or raise a `DraftError`."""
        for field, most in _MAX_ITEMS.items():
            if len(getattr(self, field)) > most:
                raise DraftError(field, f"A verified answer may have at most {most} {field}.")
        if not 0 <= self.review_days <= MAX_REVIEW_DAYS:
            raise DraftError("review_days", f"The review must be in 0 to {MAX_REVIEW_DAYS:,} days.")
        question = one_line(_words("question", "The question", self.question, MAX_QUESTION))
        rewordings = (one_line(_words("rewordings", "A rewording", each, MAX_QUESTION)) for each in self.rewordings)
        readers = checked_readers(self.readers)
        return replace(
            self,
            question=question,
            text=_words("text", "The answer", self.text, MAX_TEXT),
            rewordings=tuple(each for each in dict.fromkeys(rewordings) if each != question),
            sources=tuple(map(_storable, self.sources)),
            readers=readers,
        )


def checked_readers(readers: tuple[str, ...]) -> tuple[str, ...]:
    """Return the readers cleaned and without repeats, or raise a `DraftError`."""
    try:
        return tuple(dict.fromkeys(TypeAdapter(Readers).validate_python([_storable(reader) for reader in readers])))
    except ValidationError as error:
        raise DraftError("readers", f"The reader {error.errors()[0]['ctx']['error']}.") from None


def _words(field: str, label: str, text: str, most: int) -> str:
    """Return a text cleaned, or raise if it has no word or is too long."""
    if len(text) > most:
        raise DraftError(field, f"{label} has {len(text):,} characters, and may have at most {most:,}.")
    if not any(map(str.isalnum, text := _storable(text))):
        raise DraftError(field, f"{label} is empty.")
    return text


def _storable(text: str) -> str:
    """Return the text without control characters, and without the bytes of a command line that were not UTF-8."""
    return clean(text.replace("\r\n", "\n").encode(errors="replace").decode()).strip()
