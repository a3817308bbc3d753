"""The JSON of an answer and of a search, which the command line and the HTTP API share."""

from collections.abc import Sequence
from datetime import date
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from core.answer.markdown import to_markdown
from core.answer.types import Answer, Reply
from core.documents.blocks import Link
from core.documents.document import Citation, Document
from core.documents.passage import Passage


class Result(BaseModel):
    """A JSON object, whose fields' docstrings go into its schema."""

    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True)


class Mark(Result):
    """Who vouches for a verified answer, and since when."""

    by: str | None
    on: date


class AnswerResult(Result):
    answer: str
    """Markdown, in which `[n]` points into `sources`."""
    sources: list[Citation]
    related: list[Document]
    """The near misses of a refusal."""
    written: bool
    """Whether a language model wrote it. Otherwise it is quoted."""
    conflict: bool
    """Whether its sources disagree."""
    verified: Mark | None


class Closest(Result):
    document: Document
    text: str


class AskResult(AnswerResult):
    answered: bool
    closest: list[Closest]
    """The quotations of a reply that is unsure."""
    private: AnswerResult | None
    """What the asker alone gets after a question in a channel."""

    @classmethod
    def of(cls, reply: Reply) -> Self:
        closest = [Closest(document=each.document, text=to_markdown(each.paragraphs)) for each in reply.open.unsure]
        private = AnswerResult(**_fields_of(reply.private)) if reply.private else None
        return cls(**_fields_of(reply.open), answered=reply.open.answered, closest=closest, private=private)


class PassageResult(Result):
    document: Document
    section: str
    """The headings above it."""
    location: str | None
    """The page, slide or sheet."""
    text: str
    """Plain text."""
    score: float
    links: list[Link]


class SearchResult(Result):
    passages: list[PassageResult]
    """The best first."""

    @classmethod
    def of(cls, passages: Sequence[Passage]) -> Self:
        return cls(passages=list(map(_result_of, passages)))


def _fields_of(answer: Answer) -> dict[str, Any]:
    verified = answer.verified
    return {
        "answer": answer.text,
        "sources": answer.sources,
        "related": answer.related,
        "written": answer.written,
        "conflict": answer.conflict,
        "verified": Mark(by=verified.author, on=verified.verified.date()) if verified and not verified.review else None,
    }


def _result_of(passage: Passage) -> PassageResult:
    return PassageResult(
        document=passage.document,
        section=passage.section,
        location=passage.location or None,
        text=passage.text,
        score=passage.score,
        links=list(passage.links),
    )
