"""What the bodies of the API and the arguments of MCP's tools have in common."""

from typing import Annotated

from pydantic import BaseModel, ConfigDict, Field

from core.settings.schema import MAX_QUESTION

QuestionText = Annotated[str, Field(min_length=1, max_length=MAX_QUESTION, pattern=r"[^\s\x00-\x1f]")]


class Input(BaseModel):
    """A JSON object from a caller. A field that is not known is refused, so none can seem to name another person."""

    model_config = ConfigDict(extra="forbid", strict=True, frozen=True, use_attribute_docstrings=True)
