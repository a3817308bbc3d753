"""Results go to standard output; progress, warnings and logs go to standard error."""

import json
from typing import Any

from pydantic_core import to_jsonable_python
from rich.console import Console
from rich.text import Text

from core.answer import Answer
from core.documents import Document

# Markup is off, so that brackets in a document stay brackets.
out = Console(markup=False, highlight=False, emoji=False)
err = Console(markup=False, highlight=False, emoji=False, stderr=True)


def say(text: str | Text, style: str = "", *, indent: int = 0, console: Console = out) -> None:
    """Wrapped for a terminal. Lines with a link, and those for a pipe or a log, are left whole."""
    for line in Text.assemble(text, style=style).split(allow_blank=True):
        wrap = console.is_terminal and "://" not in line.plain
        for part in line.wrap(console, max(console.width - indent, 20)) if wrap else [line]:
            console.print(Text(" " * indent) + part, soft_wrap=True)


def warn(text: str) -> None:
    say(text, "yellow", console=err)


def complain(text: str) -> None:
    err.print(Text.assemble(("Error: ", "bold red"), text), soft_wrap=True)


def print_json(value: Any) -> None:
    print(json.dumps(value, default=to_jsonable_python), flush=True)


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def cite(document: Document) -> Text:
    where = document.url or f"{document.source}:{document.id}"
    details = "".join(f" · {detail}" for detail in (document.date, where) if detail)
    return Text.assemble((document.title, "bold"), (details, "dim"))


def show_answer(answer: Answer, *, indent: int = 0) -> None:
    say(answer.text, indent=indent)
    for number, document in enumerate(answer.sources, start=1):
        say(Text.assemble((f"[{number}] ", "cyan"), cite(document)), indent=indent + 2)
