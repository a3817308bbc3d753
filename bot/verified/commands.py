"""The `verified` commands in chat. They take the command line's flags, and show a form for what is left out."""

import re
from dataclasses import replace

from bot import auditing
from bot.context import MessageContext
from bot.platform import Button, Kind, Post
from bot.verified import editing, posts, replies, subjects
from bot.verified.forms import Typed
from core.audit import log as audit
from core.errors import UsageError
from core.language.wording import count
from core.settings.schema import MAX_QUESTION

# Keyboards turn two hyphens into a dash.
_DASHES = r"(?:--|[\u2013\u2014])"
_FLAGS = rf"(?:\s+{_DASHES}[a-z].*)?"
FORM = (
    r"verified\s+(?P<subject>"
    rf"(?:add|correct|edit\s+#?\d{{1,9}}){_FLAGS}|(?:confirm|remove)\s+#?\d{{1,9}}|list(?:\s+\d{{1,4}})?|approve)"
)
_FIELD_OF = {
    "question": "question",
    "answer": "text",
    "rewording": "rewordings",
    "source": "sources",
    "readers": "readers",
    "review-in": "review_days",
}
_REPEATABLE = ("rewordings", "sources", "readers")
_NEXT_FLAG = rf"\s*\Z|\s+{_DASHES}(?:{'|'.join(_FIELD_OF)}|as)(?![\w-])"
# A value needs no quotation marks: it goes on until the next flag that is known.
_FLAG = re.compile(
    rf"\s+{_DASHES}(?P<name>[\w-]+)(?:={{0,1}}\s*?[\"“'\u2018](?P<quoted>.*?)[\"”'\u2019]|=?(?P<bare>.*?))(?={_NEXT_FLAG})",
    re.IGNORECASE | re.DOTALL,
)
_LIKE_A_FLAG = re.compile(rf"\s{_DASHES}[a-z]", re.IGNORECASE)
_PAGE = 20
_NO_REPLY = (
    "I found no reply of mine to a question just before this, or you cannot read its sources. "
    "Write it under the reply, or give the reply a thumb."
)


def run(context: MessageContext, words: str) -> None:
    """Run the command that follows "verified". The words fit `FORM`."""
    parts = re.fullmatch(r"(\w+)(?:\s+#?(\d+))?(.*)", words, re.DOTALL)
    assert parts
    verb, number = parts[1].lower(), int(parts[2] or 0)
    if verb in ("confirm", "remove"):
        (editing.confirm if verb == "confirm" else editing.retire)(context, f"answer:{number}")
    elif not editing.admit(context, f"verified {verb}"):
        return
    elif verb == "list":
        _list(context, max(number, 1))
    else:
        try:
            given = _given(context, parts[3])
        except UsageError as error:
            context.reply_privately(Post(str(error)))
            return
        with editing.telling_refusals(context):
            _write(context, verb, number, given)


def _write(context: MessageContext, verb: str, id: int, given: Typed) -> None:
    """Save an answer if the flags complete it, and otherwise show its form."""
    if verb in ("add", "edit"):
        subject = subjects.subject_named(context, f"answer:{id}" if verb == "edit" else subjects.NEW)
    elif reply := replies.latest(context):
        subject = subjects.of_reply(context, reply)
    else:
        context.reply_privately(Post(_NO_REPLY))
        return
    subject = replace(subject, typed=subject.typed | given)
    if any(_LIKE_A_FLAG.search(value) for value in given.values()):
        # A misspelt --source or --readers would otherwise leave the answer open to more people than was meant.
        editing.open_form(context, subject, "A flag seems to have become part of a text. Please check it, and save.")
    elif verb in ("approve", "correct") and "respond" in context.message.place:
        # A slash command does not say which message it stands under.
        editing.open_form(context, subject, "Please check that this is the reply you mean, and save.")
    elif verb == "approve":
        editing.approve(context, subject)
    elif given and subject.typed.get("question") and subject.typed.get("text"):
        editing.submit(context, subject.value, subject.typed)
    else:
        editing.open_form(context, subject)


def _given(context: MessageContext, flags: str) -> Typed:
    """Return the form's values that the flags give, or raise a `UsageError`."""
    # The inbox cuts a message off there, which could have dropped --readers.
    if len(context.message.text) >= 2 * MAX_QUESTION:
        raise UsageError("That is too long for a message. Leave the flags out, and I will show a form.")
    given: Typed = {}
    for flag in _FLAG.finditer(flags):
        if not (field := _FIELD_OF.get(flag["name"].lower())):
            known = ", ".join(f"--{name}" for name in _FIELD_OF)
            raise UsageError(f"In chat there is no --{flag['name'][:40]}, and you verify as yourself. Use {known}.")
        if field in given and field not in _REPEATABLE:
            raise UsageError(f"--{flag['name']} is given twice. Put quotation marks around a text that has it.")
        value = context.with_names(flag["quoted"] or flag["bare"] or "")
        given[field] = f"{given[field]}\n{value}" if field in given else value
    return given


def _list(context: MessageContext, page: int) -> None:
    """Reply with a page of the answers that the sender may read or has written, those that need a review first."""
    audit.record(context.database, auditing.entry(context, "verified list"))
    answers = sorted(context.questions.verified.readable(context.account), key=lambda answer: not answer.review)
    prefix, lines = context.platform.prefix, []
    for answer in answers[(page - 1) * _PAGE : page * _PAGE]:
        state = f" Needs a review: {answer.review}." if answer.review else ""
        lines.append(f"• Answer {answer.id}: “{answer.question}” {posts.dates_of(answer)}{state}")
    if lines:
        lines.append(f"{prefix}verified edit, confirm or remove, and then its number, changes one.")
    buttons = [Button("Add an answer", Kind.VERIFIED_FORM, subjects.NEW)]
    if len(answers) > page * _PAGE:
        buttons.insert(0, Button("Next page", Kind.PROMPT, f"verified list {page + 1}"))
    words = f"You can read {count(len(answers), 'verified answer')}."
    context.reply_privately(Post("\n".join([words, *lines]), buttons=tuple(buttons)))
