"""The errors of the API and MCP. Each has a status, a code for programs, and a message that names the cause."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

import psycopg
from starlette.responses import JSONResponse

from core.conversation.hand_off import contact_of
from core.db.database import unreachable
from core.errors import cause_of
from core.language.text import one_line
from core.questions.fetching import OverTheCap
from core.questions.request import Declined, DeclinedError
from core.settings.schema import Settings

RETRY_SECONDS = 5
_MINUTE = 60
_MAX_NAME = 60
_UNKNOWN_RIGHTS = "Refdesk cannot tell which documents you may read. Contact {contact}."
# For each reason: the status, the code, the message, and the seconds after which to try again.
_DECLINED = {
    Declined.BLOCKED: (403, "blocked", "An admin has blocked your account. Contact {contact}.", None),
    Declined.SUSPENDED: (403, "suspended", "The directory says that you are suspended. Contact {contact}.", None),
    Declined.NOT_IN_PILOT: (403, "not_in_pilot", "You are not part of the pilot. To join, contact {contact}.", None),
    Declined.PAUSED: (503, "paused", "An admin has paused all answers.", _MINUTE),
    Declined.TOO_LONG: (422, "invalid", "A question may have up to {chat.question_length:,} characters.", None),
    Declined.TOO_MANY: (
        429,
        "too_many_questions",
        "One person may make {chat.questions_per_minute:,} questions or searches a minute.",
        _MINUTE,
    ),
}
log = logging.getLogger(__name__)


class WebError(Exception):
    """Why a request is not served. The caller may read all of it."""

    def __init__(self, status: int, code: str, message: str, retry_after: int | None = None) -> None:
        super().__init__(message if retry_after is None else f"{message} Try again in {retry_after:,} s.")
        self.status, self.code = status, code
        self.headers = {} if retry_after is None else {"Retry-After": str(retry_after)}

    def response(self) -> JSONResponse:
        return JSONResponse({"error": str(self), "code": self.code}, self.status, self.headers)


def bad_token(cause: str) -> WebError:
    return WebError(401, "invalid_token", cause)


def not_found(what: str) -> WebError:
    """Return the one error for all that is missing or forbidden. It repeats nothing of the request."""
    return WebError(404, "not_found", f"There is no such {what}, or you may not read it.")


def invalid(problems: Sequence[Mapping[str, Any]]) -> WebError:
    """Return the error for the first of pydantic's problems, or for an unknown field if there is one."""
    problem = next((each for each in problems if each["type"] == "extra_forbidden"), problems[0])
    field = one_line(".".join(str(part)[:_MAX_NAME] for part in problem["loc"]))
    causes = {
        "extra_forbidden": "is not a known field",
        "missing": "is missing",
        "string_too_short": "is empty",
        "model_attributes_type": "should be a JSON object",
        "model_type": "should be a JSON object",
    }
    # Each of pydantic's messages starts with a word such as "Input", for which the field's name stands.
    cause = causes.get(problem["type"]) or problem["msg"].partition(" ")[2]
    return WebError(422, "invalid", f'"{field}" {cause}.' if field else f"The body {cause}.")


def error_for(error: Exception, settings: Settings) -> WebError:
    """Return what a caller is told of any error, and log what they are not told."""
    match error:
        case WebError():
            return error
        case DeclinedError():
            status, code, message, wait = _DECLINED.get(error.reason, (403, "unknown_person", _UNKNOWN_RIGHTS, None))
            return WebError(status, code, message.format(contact=contact_of(settings), chat=settings.chat), wait)
        case OverTheCap():
            return WebError(429, "too_many_documents", str(error), error.seconds)
        case psycopg.OperationalError():
            log.error("%s", unreachable(error))
            return WebError(503, "unavailable", "Refdesk cannot reach its database.", RETRY_SECONDS)
    log.error("A request failed: %s", cause_of(error))
    return WebError(500, "failed", f"Something went wrong in Refdesk. Try again, or tell {contact_of(settings)}.")
