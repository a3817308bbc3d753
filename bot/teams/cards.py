"""A post as an Adaptive Card. All of its text is in text runs, which are never read as Markdown."""

from typing import Any

from bot.layout import Item, Table, layout_of
from bot.platform import TICKED, Button, Choice, Field, Input, Post, Quote, SourceLink, Tick

FIELD_PREFIX = "field:"
"""Teams sends the fields back beside the button's data, so this keeps their names apart."""
_CARD = "application/vnd.microsoft.card.adaptive"
_MAX_COLUMNS = 5
_MAX_LABEL = 60
# An answer with over so many lines shows only the first, until "Show more" is clicked.
_LONG, _SHOWN = 18, 12
_INDENT_PIXELS, _MARKER_PIXELS = 20, 30
_Json = dict[str, Any]


def needs_card(post: Post) -> bool:
    """Tell whether a post has anything that a message in Markdown cannot show."""
    parts = [part for quote in post.quotes for part in layout_of(quote)]
    has_layout = any(isinstance(part, Item | Table) for part in parts)
    is_long_prose = post.votes and len(parts) > _LONG and not any(quote.is_code for quote in post.quotes)
    return bool(post.buttons or post.form) or has_layout or is_long_prose


def card_activity(post: Post) -> _Json:
    """Return an activity with a post's card. All text goes inside the card, or Teams would make two posts."""
    body = [_block(_run(line)) for line in post.words.split("\n") if line]
    quoted, actions = _quotes(post), [_submit(button) | {"associatedInputs": "none"} for button in post.buttons]
    if post.votes and sum(len(box["items"]) for box in quoted) > _LONG:
        quoted, actions = _folded(quoted, actions), []
    body += quoted
    body += [_source(source) for source in (*post.sources, *post.related)]
    if post.form:
        for field in post.form.fields:
            body.append(_input(field))
            if isinstance(field, Field) and field.error:
                body.append(_block(_run(f"⚠ {field.error}") | {"color": "attention"}) | {"spacing": "small"})
        actions.insert(0, _submit(post.form.submit))
    if post.origin:
        actions.append({"type": "Action.OpenUrl", "title": "Go to the thread", "url": post.origin})
    summary = post.words or next((quote.text for quote in post.quotes), "Refdesk")
    return {"type": "message", "summary": summary[:200], "attachments": [_attachment(body, actions)]}


def dialog_of(words: str) -> _Json:
    """Return the response to a message action that shows these words."""
    card = _attachment([_block(_run(words))], [])
    return {"task": {"type": "continue", "value": {"height": "small", "width": "small", "card": card}}}


def _attachment(body: list[_Json], actions: list[_Json]) -> _Json:
    return {
        "contentType": _CARD,
        "content": {"type": "AdaptiveCard", "version": "1.5", "body": body, "actions": actions},
    }


def _quotes(post: Post) -> list[_Json]:
    """Return a box for each paragraph, shaded if it is quoted, with an element for each line, item or table."""
    boxes = []
    for quote in post.quotes:
        items = []
        for part in layout_of(quote):
            if isinstance(part, Item):
                items.append(_item(part))
            elif isinstance(part, Table) and len(part.headers) <= _MAX_COLUMNS:
                items.append(_table(part))
            else:
                items += [_line(line) for line in (part.lines if isinstance(part, Table) else [part]) if line.text]
        boxes.append({"type": "Container", "style": "emphasis" if quote.is_quoted else "default", "items": items})
        if quote.source:
            boxes.append({"type": "Container", "items": [_source(quote.source)]})
    return boxes


def _folded(boxes: list[_Json], actions: list[_Json]) -> list[_Json]:
    """Return the first lines and a button that shows the rest, under which the post's own buttons are."""
    shown, hidden, room = [], [], _SHOWN
    for box in boxes:
        first, rest = box["items"][:room], box["items"][room:]
        shown += [box | {"items": first}] if first else []
        hidden += [box | {"items": rest}] if rest else []
        room -= len(first)
    hidden += [{"type": "ActionSet", "actions": actions}] if actions else []
    toggle = {"type": "Action.ToggleVisibility", "title": "Show more", "targetElements": ["rest", "fold"]}
    return [
        *shown,
        {"type": "ActionSet", "id": "fold", "actions": [toggle]},
        {"type": "Container", "id": "rest", "isVisible": False, "spacing": "none", "items": hidden},
    ]


def _line(line: Quote) -> _Json:
    start = len(line.text) - len(line.text.lstrip())
    # Ordinary spaces would collapse.
    indentation = "\u00a0" * min(len(line.text[:start].expandtabs(4)), 16)
    runs = [_run(indentation)] if indentation else []
    runs += (_run(text, url) for text, url in line.part(start, len(line.text)).pieces())
    font = {"fontType": "monospace"} if line.is_code else {}
    return _block(*(run | font for run in runs)) | {"spacing": "none" if line.is_code else "small"}


def _item(item: Item) -> _Json:
    """Return a list item as two columns, so that it keeps its number and its later lines hang under its first."""
    marker = _block(_run(f"{item.number}." if item.number else "•")) | {"horizontalAlignment": "right"}
    width = _MARKER_PIXELS + _INDENT_PIXELS * item.depth + 8 * max(len(str(item.number or "")) - 2, 0)
    columns = [
        {"type": "Column", "width": f"{width}px", "items": [marker]},
        {"type": "Column", "width": "stretch", "spacing": "small", "items": [_line(item.text)]},
    ]
    return {"type": "ColumnSet", "spacing": "small", "columns": columns}


def _table(table: Table) -> _Json:
    rows = [[[_block(_run(header) | {"weight": "bolder"})] for header in table.headers]]
    # An empty cell is not drawn, which would move the others out of their columns.
    empty = _block(_run("\u00a0"))
    rows += [[[_line(row[header]) if header in row else empty] for header in table.headers] for row in table.rows]
    return {
        "type": "Table",
        "columns": [{"width": 1} for _ in table.headers],
        "rows": [{"type": "TableRow", "cells": [{"type": "TableCell", "items": cell} for cell in row]} for row in rows],
    }


def _input(field: Input) -> _Json:
    id = FIELD_PREFIX + field.name
    if isinstance(field, Tick):
        values = {"valueOn": TICKED, "valueOff": "no", "value": TICKED if field.ticked else "no"}
        return {"type": "Input.Toggle", "id": id, "title": field.label, "wrap": True} | values
    box = {"id": id, "label": field.label, "value": field.value}
    if isinstance(field, Choice):
        choices = [{"title": label, "value": value} for value, label in field.options]
        return box | {"type": "Input.ChoiceSet", "style": "expanded", "wrap": True, "choices": choices}
    hint = {"placeholder": field.hint} if field.hint else {}
    return box | {"type": "Input.Text", "isMultiline": field.multiline, "maxLength": field.max_length} | hint


def _submit(button: Button) -> _Json:
    label = button.label if len(button.label) <= _MAX_LABEL else f"{button.label[: _MAX_LABEL - 1]}…"
    return {"type": "Action.Submit", "title": label, "data": {button.kind: button.value}}


def _source(source: SourceLink) -> _Json:
    """Return the line for a document."""
    number = [_run(f"[{source.number}] ")] if source.number else []
    return _block(*number, _run(source.title, source.url), _run(f" · {source.details}"))


def _block(*runs: _Json) -> _Json:
    return {"type": "RichTextBlock", "inlines": list(runs)}


def _run(text: str, url: str | None = None) -> _Json:
    """Return a literal piece of text, which opens the address if there is one."""
    link = {"selectAction": {"type": "Action.OpenUrl", "url": url}, "color": "accent"} if url else {}
    return {"type": "TextRun", "text": text} | link
