"""`refdesk ask`, `search` and `chat`: putting questions to the question service from the command line."""

import json
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Annotated, Any

from pydantic import BaseModel, Field, ValidationError
from rich.text import Text

from core.access.audience import Account, Audience, Place
from core.access.rules import is_address
from core.answer.types import Reply
from core.audit import log as audit
from core.conversation.types import Exchange
from core.db.database import Database
from core.documents.passage import Passage
from core.errors import UsageError
from core.language.small_talk import reply_to_small_talk
from core.language.text import decode
from core.questions.request import Request
from core.questions.responder import CollectingResponder
from core.questions.results import AskResult, Result, SearchResult
from core.search.query import Turn
from core.settings.load import describe
from core.settings.schema import Settings
from core.settings.values import Address
from refdesk.cli.addresses import account_of
from refdesk.cli.loading import load_models
from refdesk.cli.operator import operator_entry
from refdesk.cli.terminal import cite, out, print_json, say, show_reply, warn
from refdesk.commands.hand_off import COMMANDS, TerminalHandOffs
from refdesk.files import read_text
from refdesk.runtime.installation import Installation
from refdesk.runtime.wiring import operator_service

_HOW_TO_CHAT = (
    'Ask a question, or "what can you do?". /as EMAIL asks as someone else, /new changes the subject, /quit leaves.'
)
_WITHHELD = {
    audit.Outcome.PAUSED: "All answers are paused. `refdesk pause --undo` answers again.",
    audit.Outcome.BLOCKED: "This person is blocked. `refdesk block --undo EMAIL` lets them read again.",
}


class QuestionInput(BaseModel):
    """One question, from the flags or from a line of `--batch`."""

    asker: Annotated[Address, Field(alias="as")]
    text: Annotated[str, Field(pattern=r"\S")]
    history: list[Turn] = []
    others: Annotated[list[Address], Field(alias="with")] = []
    public: bool = False
    limit: Annotated[int, Field(ge=1, le=10**9)] = 10

    def audience(self) -> Audience:
        """Return who would see the answer: a public channel, the asker and the others, or the asker alone."""
        place = Place.PRIVATE_CHANNEL if self.others else Place.DIRECT
        if self.public:
            place = Place.PUBLIC_CHANNEL
        return Audience(Account(self.asker), place, tuple(map(Account, self.others)))

    def request(self, action: str) -> Request:
        return request_of(action, Account(self.asker), self.text, self.history)


def ask(installation: Installation, flags: dict[str, Any], batch: str | None, *, as_json: bool) -> int:
    """Answer the question in the flags, or each one in the batch, and return the exit code."""
    return _run_questions(installation, flags, batch, _reply, AskResult.of, None if as_json else show_reply)


def search(installation: Installation, flags: dict[str, Any], batch: str | None, *, as_json: bool) -> int:
    """Print the passages for the question in the flags, or for each one in the batch, and return the exit code."""

    def show(passages: list[Passage]) -> None:
        for rank, passage in enumerate(passages, start=1):
            say(Text.assemble((f"{rank}. ", "cyan"), cite(passage.document)))
            if passage.section or passage.location:
                say(" · ".join(filter(None, (passage.section, passage.location))), "italic", indent=3)
            say(passage.text, indent=3)
            out.print()
        if not passages:
            say("No passages found.")

    return _run_questions(installation, flags, batch, _search, SearchResult.of, None if as_json else show)


def chat(installation: Installation, asker: str) -> None:
    """Answer messages from a prompt or a pipe, one a line and as one conversation, until the operator leaves."""
    account = account_of(asker)
    history: list[Exchange] = []
    with installation.database() as database:
        load_models(installation.settings())
        say(
            _HOW_TO_CHAT,
            "dim",
        )
        hand_offs = TerminalHandOffs(installation, database, account)
        hand_offs.show_waiting()
        while (line := _prompt(asker)) not in ("/quit", "/exit"):
            command, _, rest = line.partition(" ")
            if command == "/as" and is_address(address := rest.strip()):
                asker, account, history = address, Account(address), []
                hand_offs = TerminalHandOffs(installation, database, account)
                hand_offs.show_waiting()
            elif command in COMMANDS:
                hand_offs.run(command, rest.strip())
            elif line == "/new":
                history = []
            elif line.startswith("/"):
                say("The commands are /as EMAIL, /new, /expert and /quit.", "dim")
            elif line:
                request = replace(request_of(audit.ASK, account, line), exchanges=tuple(history))
                settings = installation.settings()
                reply = reply_to(database, settings, Audience(account), request)
                show_reply(reply)
                if not reply_to_small_talk(line):
                    history.append(Exchange.of(line, reply.open, settings.search.language))
                    hand_offs.note_answer(line, reply.open)


def _prompt(asker: str) -> str:
    """Read one line from the terminal or a pipe. Ctrl-C and the end of input count as "/quit"."""
    if sys.stdin.isatty():
        with suppress(ImportError):
            import readline  # noqa: F401  (importing it gives input() line editing)
    try:
        line = input(f"\n{asker}> ").strip()
    except (EOFError, KeyboardInterrupt):
        out.print()
        return "/quit"
    if sys.stdin.isatty():
        return line
    # Nobody typed it, so the transcript would lack it. Bytes that are not UTF-8 cannot be stored as they came.
    line = line.encode(errors="replace").decode()
    say(line)
    return line


def _run_questions(
    installation: Installation,
    flags: dict[str, Any],
    batch: str | None,
    compute: Callable[[Database, Settings, QuestionInput], Any],
    to_json: Callable[[Any], Result],
    show: Callable[[Any], None] | None,
) -> int:
    """Run `compute` on one question or on a batch, print each result, and return the exit code.

    A result is printed by `show`, or as JSON in a batch and without `show`. A batch's lines take what they leave out
    from the flags. A bad line prints its error, and makes the code 3.
    """
    flags = {name: value for name, value in flags.items() if value is not None}
    if ("text" in flags) == (batch is not None) or (batch is None and "as" not in flags):
        raise UsageError("Give --as EMAIL and a question, or --batch FILE.")
    requests = [_validate(flags)] if batch is None else _read_batch(batch, flags)
    code = 0
    with installation.database() as database:
        settings = installation.settings()
        load_models(settings)
        for request in requests:
            if isinstance(request, UsageError):
                print_json({"error": str(request)})
                code = 3
                continue
            started = time.perf_counter()
            result = compute(database, settings, request)
            if show and batch is None:
                show(result)
            else:
                print_json(dict(to_json(result)) | {"ms": round(1000 * (time.perf_counter() - started))})
    return code


def _read_batch(file: str, flags: dict[str, Any]) -> Iterator[QuestionInput | UsageError]:
    """Return a question or an error for each line of a JSON Lines file, or of standard input for "-"."""
    lines = map(decode, sys.stdin.buffer) if file == "-" else read_text(file).split("\n")
    return (_parse_line(line, flags) for line in lines if line.strip())


def _parse_line(line: str, flags: dict[str, Any]) -> QuestionInput | UsageError:
    """Return the question on one line of a batch, or the error that says what is wrong with the line."""
    try:
        stated = json.loads(line)
        if not isinstance(stated, dict):
            return UsageError('A line must be a JSON object with "as" and "text".')
        return _validate(flags | {name: value for name, value in stated.items() if value is not None})
    except json.JSONDecodeError as error:
        return UsageError(f"The line is not JSON: {error}.")
    except UsageError as error:
        return error


def _validate(fields: dict[str, Any]) -> QuestionInput:
    """Return the question with these fields, or raise a `UsageError` that names the wrong one."""
    try:
        return QuestionInput.model_validate(fields)
    except ValidationError as error:
        raise UsageError(describe(error)) from None


def reply_to(database: Database, settings: Settings, audience: Audience, request: Request) -> Reply:
    """Ask the question service, and return its open and private replies."""
    audit.expire(database, settings)
    responder = CollectingResponder(audience)
    _warn_if_withheld(operator_service(database, settings).ask(request, responder))
    return responder.collected


def request_of(action: str, asker: Account, text: str, history: Sequence[Turn] = ()) -> Request:
    """Return the request for a question that the operator asks as somebody."""
    return Request(entry=operator_entry(action), asker=asker, text=text, history=tuple(history))


def _reply(database: Database, settings: Settings, asked: QuestionInput) -> Reply:
    """Return the replies to a question from the flags or a batch."""
    return reply_to(database, settings, asked.audience(), asked.request(audit.ASK))


def _search(database: Database, settings: Settings, asked: QuestionInput) -> list[Passage]:
    """Return the passages that a question's audience may read, best first."""
    audit.expire(database, settings)
    service = operator_service(database, settings)
    passages, outcome = service.search(asked.request(audit.SEARCH), asked.audience(), asked.limit)
    _warn_if_withheld(outcome)
    return passages


def _warn_if_withheld(outcome: audit.Outcome) -> None:
    """Tell the operator if a pause or a block is why there is no result."""
    if outcome in _WITHHELD:
        warn(_WITHHELD[outcome])
