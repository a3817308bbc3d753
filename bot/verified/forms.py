"""The form for a verified answer: from a draft to what is typed, and back."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from bot.platform import Button, Field, Form, Kind
from core.language.text import one_line
from core.verified.draft import REVIEW_DAYS, Draft, DraftError

Typed = dict[str, str]
"""What is in the form, by the names of a draft's fields. A list has an item on each line."""

# Slack's boxes hold no more. A longer value goes on in further boxes, named "text.2" and so on.
_BOX = 3000
_MAX_ERROR = 1000
_FIELDS = {
    field.name: replace(field, max_length=_BOX)
    for field in (
        Field(name="question", label="Question", multiline=False),
        Field(name="text", label="Answer", hint="It is shown as you type it, with your address and the date."),
        Field(
            name="rewordings",
            label="Other ways to ask it",
            hint="One on each line. Each gets this answer.",
            optional=True,
        ),
        Field(
            name="sources",
            label="Source documents",
            hint="A title or a link on each line. Only those who can read all of them get the answer.",
            optional=True,
        ),
        Field(
            name="readers",
            label="Readers",
            hint="everyone, addresses or group:NAME. May be empty if there are sources.",
            optional=True,
        ),
        Field(
            name="review_days",
            label="Days until the review",
            hint=f"{REVIEW_DAYS} if empty.",
            multiline=False,
            optional=True,
        ),
    )
}
# A group's name may have a comma in it, so one counts only before another reader.
_BETWEEN_READERS = re.compile(r"\n|[,;]\s*(?=$|group:|everyone\b|[^\s,;]+@)", re.IGNORECASE)


def access_fields() -> tuple[Field, ...]:
    """Return the fields that say who may read an answer, for another form that saves one."""
    return _FIELDS["sources"], _FIELDS["readers"]


def form_of(subject: str, typed: Typed, error: DraftError | None = None) -> Form:
    """Return the form, filled in, with the error at its field. Its button hands back `subject`."""
    fields = []
    for name, field in _FIELDS.items():
        value = typed.get(name, "")
        first, *others = _boxes(value if field.multiline else one_line(value))
        problem = str(error)[:_MAX_ERROR] if error and error.field == name else ""
        fields.append(replace(field, value=first, error=problem))
        for number, part in enumerate(others, start=2):
            label = f"{field.label}, continued"
            fields.append(replace(field, name=f"{name}.{number}", label=label, value=part, hint="", optional=True))
    return Form(title="Verified answer", fields=tuple(fields), submit=Button("Save", Kind.VERIFIED_SAVE, subject))


def typed_in(fields: Mapping[str, str]) -> Typed:
    """Return what a submitted form holds, with each value's boxes joined again."""
    typed = {}
    for name in _FIELDS:
        boxes = sorted(box for box in fields if box.partition(".")[0] == name)
        typed[name] = "\n".join(fields[box] for box in boxes).strip()
    return typed


def typed_of(draft: Draft) -> Typed:
    return {name: "\n".join(value) if isinstance(value, tuple) else str(value) for name, value in vars(draft).items()}


def draft_of(typed: Typed) -> Draft:
    """Return the draft that a form holds, or raise a `DraftError`."""
    days = typed.get("review_days", "").strip() or str(REVIEW_DAYS)
    if not (number := re.fullmatch(r"(\d{1,9})(?:\s*d(?:ays?)?)?", days, re.IGNORECASE)):
        raise DraftError("review_days", "Give a number of days, such as 90.")
    return Draft(
        question=typed.get("question", ""),
        text=typed.get("text", ""),
        rewordings=_filled(typed.get("rewordings", "").split("\n")),
        sources=_filled(typed.get("sources", "").split("\n")),
        readers=_filled(_BETWEEN_READERS.split(typed.get("readers", ""))),
        review_days=int(number[1]),
    ).checked()


def _filled(items: list[str]) -> tuple[str, ...]:
    return tuple(item.strip() for item in items if item.strip())


def _boxes(value: str) -> Iterator[str]:
    """Yield a value in parts that fit a box, cut at a line's end if possible, and otherwise between words."""
    while len(value) > _BOX:
        at = value.rfind("\n", _BOX // 2, _BOX)
        if at < 0:
            at = value.rfind(" ", _BOX // 2, _BOX)
        yield value[: at if at > 0 else _BOX]
        value = value[at + 1 if at > 0 else _BOX :]
    yield value
