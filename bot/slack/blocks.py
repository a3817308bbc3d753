"""A post as Slack's blocks. Rich text and raw text are literal, so documents cannot add markup or mentions."""

from itertools import groupby
from typing import Any

from bot.layout import Item, Table, layout_of
from bot.platform import TICKED, Button, Choice, Field, Form, Input, Kind, Post, Quote, SourceLink, Tick

VOTE = "vote"
"""The action of both feedback buttons. Their values are a kind and the post's reference, with a colon between."""
_MAX_URL = 3000
_MAX_ROWS, _MAX_COLUMNS = 100, 20
_Json = dict[str, Any]


def blocks_of(post: Post, *, basic: bool = False) -> list[_Json]:
    """Return a post as blocks. `basic` leaves out the newer kinds: lists, tables and feedback buttons."""
    parts = [_element("section", _text(post.words))] if post.words else []
    for quote in post.quotes:
        if basic or quote.is_code:
            parts.append(_paragraph(quote))
        else:
            _lay_out(quote, parts)
        if quote.source:
            parts.append(_source_element(quote.source))
    parts += map(_source_element, (*post.sources, *post.related))
    if post.origin:
        parts.append(_element("section", _link("Go to the thread", post.origin)))
    blocks: list[_Json] = []
    for is_table, run in groupby(parts, key=lambda part: part["type"] == "table"):
        elements = list(run)
        blocks += elements if is_table else [{"type": "rich_text", "elements": elements}]
    return blocks + _controls(post, basic=basic)


def input_blocks(form: Form) -> list[_Json]:
    """Return a block for each field, with the field's name as its action."""
    blocks = []
    for field in form.fields:
        block: _Json = {"type": "input", "label": plain_text(field.label, 2000)}
        block["element"] = {"action_id": field.name} | _input_element(field)
        # Slack would demand that a box be ticked.
        if isinstance(field, Tick) or (isinstance(field, Field) and field.optional):
            block["optional"] = True
        if isinstance(field, Field) and field.hint:
            block["hint"] = plain_text(field.hint, 2000)
        blocks.append(block)
        if isinstance(field, Field) and field.error:
            error = _text(f"⚠ {field.error}") | {"style": {"bold": True}}
            blocks.append({"type": "rich_text", "elements": [_element("section", error)]})
    return blocks


def _input_element(field: Input) -> _Json:
    if isinstance(field, Tick):
        options = [{"text": plain_text("Yes", 75), "value": TICKED}]
        return {"type": "checkboxes", "options": options} | ({"initial_options": options} if field.ticked else {})
    if isinstance(field, Choice):
        by_value = {value: {"text": plain_text(label, 75), "value": value} for value, label in field.options}
        return {"type": "radio_buttons", "options": [*by_value.values()], "initial_option": by_value[field.value]}
    box = {"type": "plain_text_input", "multiline": field.multiline, "max_length": field.max_length}
    return box | ({"initial_value": field.value} if field.value else {})


def plain_text(text: str, limit: int) -> _Json:
    """Return a label, cut to the length that Slack takes."""
    return {"type": "plain_text", "text": text if len(text) <= limit else f"{text[: limit - 1]}…"}


def label_of(source: SourceLink) -> str:
    """Return what a source's line starts with: its number, or a bullet if nothing cites it."""
    return f"[{source.number}] " if source.number else "• "


def _lay_out(quote: Quote, parts: list[_Json]) -> None:
    """Add a paragraph's prose, lists and tables to a message's parts. Slack takes one table in a message."""
    lines: list[Quote] = []

    def end_prose() -> None:
        if any(line.text.strip() for line in lines):
            pieces = [piece for line in lines for piece in (("\n", None), *line.pieces())]
            parts.append(_paragraph(quote.part(0, 0).extended(pieces[1:])))
        lines.clear()

    for each in layout_of(quote):
        if isinstance(each, Item):
            end_prose()
            _add_item(each, parts)
        elif not isinstance(each, Table):
            lines.append(each)
        elif len(each.rows) >= _MAX_ROWS or len(each.headers) > _MAX_COLUMNS or any("rows" in part for part in parts):
            lines += each.lines
        else:
            end_prose()
            parts.append(_table(each))
    end_prose()


def _add_item(item: Item, parts: list[_Json]) -> None:
    """Add an item to the list before it if it goes on from that, and otherwise start a list at its number."""
    kind = {"style": "ordered" if item.number else "bullet", "indent": item.depth, "border": int(item.text.is_quoted)}
    last = parts[-1] if parts else {}
    goes_on = kind.items() <= last.items() and item.number in (None, last.get("offset", 0) + len(last["elements"]) + 1)
    if not goes_on:
        parts.append(_element("list") | kind | ({"offset": item.number - 1} if item.number else {}))
    parts[-1]["elements"].append(_element("section", *_leaves(item.text)))


def _table(table: Table) -> _Json:
    def cell(*leaves: _Json) -> _Json:
        return {"type": "rich_text", "elements": [_element("section", *leaves)]}

    rows = [[cell(_text(header) | {"style": {"bold": True}}) for header in table.headers]]
    for row in table.rows:
        # Slack refuses an empty cell.
        rows.append([cell(*_leaves(row[header])) if header in row else cell(_text(" ")) for header in table.headers])
    return {"type": "table", "rows": rows, "column_settings": [{"is_wrapped": True} for _ in table.headers]}


def _controls(post: Post, *, basic: bool) -> list[_Json]:
    """Return the blocks of a post's form, buttons and thumbs."""
    buttons = [post.form.submit, *post.buttons] if post.form else [*post.buttons]
    if post.votes and basic:
        buttons += [Button(":+1:", Kind.HELPFUL, post.reference), Button(":-1:", Kind.UNHELPFUL, post.reference)]
    blocks = input_blocks(post.form) if post.form else []
    if buttons:
        # The actions of one block must differ.
        elements = [
            {
                "type": "button",
                "text": plain_text(each.label, 75),
                "action_id": f"{each.kind}:{at}",
                "value": each.value,
            }
            for at, each in enumerate(buttons)
        ]
        blocks.append({"type": "actions", "elements": elements})
    if post.votes and not basic:
        thumbs = {
            "type": "feedback_buttons",
            "action_id": VOTE,
            "positive_button": {"text": plain_text("Helpful", 75), "value": f"{Kind.HELPFUL}:{post.reference}"},
            "negative_button": {"text": plain_text("Not helpful", 75), "value": f"{Kind.UNHELPFUL}:{post.reference}"},
        }
        blocks.append({"type": "context_actions", "elements": [thumbs]})
    return blocks


def _paragraph(quote: Quote) -> _Json:
    return _element("preformatted" if quote.is_code else "quote" if quote.is_quoted else "section", *_leaves(quote))


def _leaves(quote: Quote) -> list[_Json]:
    return [_link(text, url) for text, url in quote.pieces()]


def _source_element(source: SourceLink) -> _Json:
    """Return a source's line."""
    return _element("section", _text(label_of(source)), _link(source.title, source.url), _text(f" · {source.details}"))


def _element(kind: str, *leaves: _Json) -> _Json:
    """Return a rich text element of this kind."""
    return {"type": f"rich_text_{kind}", "elements": list(leaves)}


def _text(text: str) -> _Json:
    """Return a literal piece of rich text."""
    return {"type": "text", "text": text}


def _link(text: str, url: str | None) -> _Json:
    """Return a rich text link, or only its text if the address is missing or too long for Slack."""
    return {"type": "link", "url": url, "text": text} if url and len(url) <= _MAX_URL else _text(text)
