"""What the API's routes take and give."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from bot.feedback import MAX_COMMENT
from bot.web.inputs import Input, QuestionText
from core.documents.document import Document
from core.questions.results import AskResult, Result, SearchResult


class EarlierTurn(Input):
    role: Literal["user", "assistant"]
    text: str


class Question(Input):
    text: QuestionText
    """It may have 1,000 characters, unless the operator has set another limit."""
    history: Annotated[list[EarlierTurn], Field(max_length=200)] = Field(default_factory=list)
    """The conversation so far, oldest first. It steers the search, and is never a source."""


class Search(Input):
    text: QuestionText
    """It may have 1,000 characters, unless the operator has set another limit."""
    limit: Annotated[int, Field(ge=1, le=100)] = 10
    """How many passages to give at most."""


class Feedback(Input):
    id: Annotated[int, Field(ge=1, le=2**53)]
    """The `id` of an answer to a question of your own."""
    helpful: bool
    comment: Annotated[str, Field(max_length=MAX_COMMENT)] = ""
    send_in: bool = False
    """Lets the admins read the question and the comment in their report."""


class Answered(AskResult):
    id: int | None
    """What feedback names this answer by. The reply to a greeting or to "tell me more" has none."""
    ms: int


class Found(SearchResult):
    ms: int


@dataclass(frozen=True, kw_only=True)
class DocumentWithText(Document):
    """A document, with all of its text as Markdown."""

    text: str


class Recorded(Result):
    recorded: Literal[True]


class Error(Result):
    error: str
    """The cause, in words."""
    code: str
    """The same for programs, such as `invalid_token` or `too_many_questions`."""
