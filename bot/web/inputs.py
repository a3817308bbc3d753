"""What the bodies of the API and the arguments of MCP's tools have in common."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from pydantic_core import PydanticCustomError

from core.language.text import one_line
from core.settings.schema import MAX_QUESTION


def _not_blank(text: str) -> str:
    if not one_line(text):
        raise PydanticCustomError("blank", "Text is empty")
    return text


QuestionText = Annotated[str, Field(min_length=1, max_length=MAX_QUESTION), AfterValidator(_not_blank)]
"""The most that any installation takes. `chat.question_length` may allow less."""


class Input(BaseModel):
    """A JSON object from a caller. A field that is not known is refused, so none can seem to name another person."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, use_attribute_docstrings=True)
