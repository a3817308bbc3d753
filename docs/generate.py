"""Writes the manual's tables of settings and commands from the code. `make docs` runs it."""

import ast
import inspect
import json
import re
from collections.abc import Iterator
from datetime import timedelta
from itertools import pairwise
from pathlib import Path
from typing import Any, get_args

import typer.main
from pydantic.fields import FieldInfo

from core.settings.schema import ModelSettings, Settings
from core.settings.values import Table
from refdesk.cli.app import app

PAGES = [Path(__file__).with_name(name) for name in ("settings.md", "commands.md")]
_BLOCK = re.compile(r"(<!-- generated: ([\w. ]+) -->\n).*?(<!-- end -->)", re.DOTALL)


def tables() -> dict[str, type[Table]]:
    fields = dict(Settings.model_fields)
    fields |= {f"models.{name}": ModelSettings.model_fields[name] for name in ("embedding_server", "rerank_server")}
    kinds = {name: (field.annotation, *get_args(field.annotation)) for name, field in fields.items()}
    return {
        name: next(k for k in each if inspect.isclass(k) and hasattr(k, "model_fields")) for name, each in kinds.items()
    }


def commands() -> dict[str, Any]:
    found = {}
    for name, command in typer.main.get_command(app).commands.items():
        if group := getattr(command, "commands", None):
            found |= {f"{name} {own}": each for own, each in group.items()}
        elif not command.hidden:
            found[name] = command
    return found


def regenerated(page: Path) -> str:
    def fill(block: re.Match[str]) -> str:
        rows = _commands() if block[2] == "commands" else _settings(block[2].split())
        header, *body = ("| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |\n" for row in rows)
        return "".join([block[1], header, "|---" * header.count(" | ") + "|---|\n", *body, block[3]])

    return _BLOCK.sub(fill, page.read_text(encoding="utf-8"))


def _settings(names: list[str]) -> Iterator[tuple[str, ...]]:
    yield "Key", "Default", "Meaning"
    for name in names:
        table = tables()[name]
        classes = [each for each in reversed(table.__mro__) if issubclass(each, Table)]
        pairs = pairwise(line for each in classes for line in ast.parse(inspect.getsource(each)).body[0].body)
        meanings = {
            a.target.id: b.value.value for a, b in pairs if isinstance(a, ast.AnnAssign) and isinstance(b, ast.Expr)
        }
        for key, field in table.model_fields.items():
            yield f"`{name}.{key}`" if len(names) > 1 else f"`{key}`", _default(field), " ".join(meanings[key].split())


def _default(field: FieldInfo) -> str:
    value = field.default
    if field.is_required() or value in (None, (), {}):
        return "required" if field.is_required() else "none"
    if isinstance(value, timedelta):
        unit, size = next((u, s) for u, s in (("d", 86400), ("h", 3600), ("m", 60)) if not value.total_seconds() % s)
        value = f"{value.total_seconds() / size:.0f}{unit}"
    return f"`{json.dumps(value)}`"


def _commands() -> Iterator[tuple[str, ...]]:
    yield "Command", "Does", "Flags"
    for name, command in commands().items():
        shown = [each for each in command.params if not getattr(each, "hidden", False) and each.name != "config"]
        arguments = [each.metavar or each.name.upper() for each in shown if each.param_type_name == "argument"]
        flags = [
            f"`{' '.join(filter(None, (each.opts[0], each.metavar)))}` {each.help}"
            for each in shown
            if each.param_type_name == "option"
        ]
        yield f"`{' '.join([name, *arguments])}`", " ".join(command.help.split()), "<br>".join(flags)


if __name__ == "__main__":
    for each in PAGES:
        each.write_text(regenerated(each), encoding="utf-8")
