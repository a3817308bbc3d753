"""The reply to an intent, and what is remembered of each message and its reply."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

from core.answer.markdown import to_markdown
from core.answer.types import Answer, Statement
from core.conversation.intents import Intent
from core.documents.document import Citation, Document
from core.documents.paragraph import Paragraph
from core.documents.passage import Passage
from core.language.text import one_line, unbroken_sentences
from core.llm.prompts import inert


@dataclass(frozen=True, kw_only=True)
class IntentAnswer(Answer):
    """The reply to an intent: Refdesk's own words, then any quotations, then the documents."""

    intent: Intent
    lead: str = ""
    listed: tuple[Document, ...] = ()
    """Documents that it names without quoting them. They are numbered after the quoted ones."""
    offer: bool = False
    """Whether to offer to send the question to an expert or the admins."""

    @property
    def answered(self) -> bool:
        return bool(self.statements or self.listed)

    @property
    def preface(self) -> str:
        return self.lead

    @property
    def sources(self) -> list[Citation]:
        quoted = {passage.document for passage in self.passages}
        others = [Citation(**vars(each), location=None, section=None) for each in self.listed if each not in quoted]
        return [*super().sources, *others]

    @property
    def text(self) -> str:
        """Return the reply as Markdown, with a line for each listed document."""
        listed = {(document.source, document.id) for document in self.listed}
        lines = []
        for number, source in enumerate(self.sources, start=1):
            if (source.source, source.id) in listed:
                link = source.url if source.url and source.url.startswith(("http://", "https://")) else None
                pieces = [(inert(one_line(source.title)), link), (f" [{number}]", None)]
                lines.append(to_markdown([Paragraph("- ").extended(pieces)]))
        return "\n\n".join(filter(None, (super().text, "\n".join(lines))))


class Span(NamedTuple):
    """Where a quoted sentence stands in a passage. It is empty for a passage that was cited, but not quoted."""

    passage: int
    start: int
    end: int


@dataclass(frozen=True, kw_only=True)
class Exchange:
    """An earlier message, and where its reply came from. What that was is read again through the gate."""

    text: str
    intent: Intent | None = None
    documents: tuple[str, ...] = ()
    """References to the documents that the reply cited, or quoted as the closest."""
    quoted: tuple[Span, ...] = ()
    answered: bool = False
    id: int | None = None
    """The message's id, if it is stored."""
    private: bool = False
    """Whether this is of the private reply to a question in a channel."""
    resumes: bool = False
    """Whether it is a click on "Show more" under another answer than the one before it."""

    @classmethod
    def of(cls, text: str, answer: Answer, language: str) -> Self:
        statements = (*answer.statements, *answer.unsure)
        documents = [*answer.drawn_on, *(statement.document for statement in answer.unsure)]
        return cls(
            text=text,
            intent=answer.intent if isinstance(answer, IntentAnswer) else None,
            documents=tuple(dict.fromkeys(map(reference_to, documents))),
            quoted=tuple(span for statement in statements for span in spans_of(statement, language)),
            answered=answer.answered,
        )


def reference_to(document: Document) -> str:
    """Return what stands for a document in stored records, as the database's function of this name does."""
    return f"{document.source}:{hashlib.sha256(f'{document.source}:{document.id}'.encode()).hexdigest()[:32]}"


def spans_of(statement: Statement, language: str) -> Iterator[Span]:
    """Yield where each sentence of a statement stands in its passages."""
    for passage in statement.passages:
        sentences = _sentences(passage, language)
        quoted = [span for span in sentences if passage.text[span.start : span.end] in statement.text]
        yield from quoted or [Span(passage.id, 0, 0)]


def _sentences(passage: Passage, language: str) -> Iterator[Span]:
    for line in passage.lines:
        end = line.start + len(line.marker)
        for sentence in unbroken_sentences(passage.text[end : line.end], language):
            start = max(passage.text.find(sentence, end), end)
            yield Span(passage.id, start, end := start + len(sentence))
