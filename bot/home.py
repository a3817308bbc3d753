"""Help, suggested prompts and the app's home tab.

A home tab and its prompts stay until they are replaced, so they would outlast a withdrawn right. They therefore
name no document and no person. Each prompt is answered within the rights of the moment when it is clicked.
"""

from bot import tokens
from bot.admin.reports import health
from bot.context import MessageContext
from bot.platform import Button, Field, Form, Kind, Post, Quote

ASK, QUESTION_FIELD = "ask", "question"
"""The value of the button that sends the home tab's form, and the name of its field."""
PROMPTS = ("What can you do?", "What changed this week?")
_SYNC = Button("Sync now", Kind.PROMPT, "resync")
_EXPERTS_BUTTONS = (Button("Show gaps", Kind.PROMPT, "gaps"), Button("Verified answers", Kind.PROMPT, "verified list"))
_INTRODUCTION = "Ask me a question, and I will answer from the company's documents, with sources."


def help_post(context: MessageContext) -> Post:
    """Return how to use the bot. In private it has prompts to click, and an admin's or expert's commands."""
    if not context.message.kind.is_private:
        return Post(_INTRODUCTION, (_ways_to_ask(context),))
    return Post(_INTRODUCTION, (_ways_to_ask(context), *_commands(context)), buttons=_prompts())


def home_post(context: MessageContext) -> Post:
    """Return the home tab: a box to ask in, help and prompts, and for an admin the sources' health and controls."""
    length = context.settings.chat.question_length
    field = Field(name=QUESTION_FIELD, label="Your question (I reply under Messages)", max_length=length)
    form = Form(title="Ask", fields=(field,), submit=Button("Ask", Kind.PROMPT, ASK))
    quotes, buttons = [_ways_to_ask(context), *_commands(context)], _prompts()
    if context.is_admin:
        quotes.append(_own(f"Sync health:\n{health(context, names=False)}"))
        buttons += (_SYNC,)
    if context.is_admin or context.is_expert:
        buttons += _EXPERTS_BUTTONS
    return Post(_INTRODUCTION, tuple(quotes), buttons=buttons, form=form)


def _prompts() -> tuple[Button, ...]:
    return tuple(Button(prompt, Kind.PROMPT, prompt) for prompt in PROMPTS)


def _ways_to_ask(context: MessageContext) -> Quote:
    in_channels = "answer in the thread from what everyone there may read, and send you the rest in private"
    if context.settings.organization.channel_answers == "private":
        in_channels = "answer you in private"
    lines = [
        "- Send me a direct message, and I search everything that you may read. You can attach a screenshot.",
        f"- Mention me in a channel, and I {in_channels}.",
        '- Mention me under a colleague\'s question with "can you answer this?".',
    ]
    if prefix := context.platform.prefix:
        lines.append(f"- Type {prefix}and a question anywhere, and only you see the answer.")
    if context.settings.api.tokens_in_chat:
        lines.append(tokens.HELP)
    return _own("\n".join(lines))


def _commands(context: MessageContext) -> list[Quote]:
    """Return the help on the commands that the sender may use."""
    prefix = context.platform.prefix
    if context.is_admin:
        return [_admins_commands(prefix), _experts_commands(prefix)]
    return [_experts_commands(prefix)] if context.is_expert else []


def _experts_commands(prefix: str) -> Quote:
    return _own(
        "For experts:\n"
        f"- {prefix}verified add saves an answer that I give before any document.\n"
        f"- {prefix}verified list shows them. {prefix}verified edit, confirm or remove, with a number, changes one.\n"
        '- Under a reply of mine, tell me "verified approve" or "verified correct", or give it a thumb.\n'
        f"- {prefix}gaps lets you answer what goes unanswered."
    )


def _admins_commands(prefix: str) -> Quote:
    return _own(
        "For admins:\n"
        f"- {prefix}resync [source] syncs now, and reports back.\n"
        f"- {prefix}status shows each source's health.\n"
        f"- {prefix}gaps shows what goes unanswered, and what is out of date.\n"
        f"- {prefix}why @person title explains their access to a document that you can read.\n"
        f"- {prefix}hide title withdraws a document, {prefix}block @person a person, and {prefix}pause all answers. "
        "Add --undo to take it back."
    )


def _own(text: str) -> Quote:
    return Quote(text, is_quoted=False)
