"""The commands by which an employee gets, lists and revokes personal tokens, in a direct message."""

import re
from dataclasses import replace

from bot import auditing
from bot.context import MessageContext
from bot.platform import Kind, Post, Quote
from core.access.rules import fold
from core.audit import log as audit
from core.gate.readers import is_in_pilot
from core.tokens import store
from core.tokens.wording import expiry_of, life_of

HELP = "- Send me token to get a personal token for the API and MCP. token list and token remove NUMBER manage yours."
_FORM = re.compile(r"/?(?:refdesk\s+)?token(?:\s+add|\s+(?P<list>list)|\s+remove\s+(?P<id>\d{1,9}))?", re.IGNORECASE)
_MAX_TOKENS = 10


def is_command(context: MessageContext) -> bool:
    """Tell whether all of the message fits one of these commands. Unless the operator allows them, it is a question."""
    return context.settings.api.tokens_in_chat and _FORM.fullmatch(context.message.text.strip()) is not None


def run_command(context: MessageContext) -> None:
    """Run the command, and reply where only its sender reads it."""
    form = _FORM.fullmatch(context.message.text.strip())
    assert form is not None
    if context.message.kind is not Kind.DIRECT:
        context.reply_privately(Post("Please send me that in a direct message."))
    elif form["list"]:
        context.reply(Post(_list(context)))
    elif form["id"]:
        entry, id = auditing.entry(context, "token remove"), int(form["id"])
        removed = store.remove(context.database, entry, id, _addresses(context))
        context.reply(Post(f"I revoked token {id}." if removed else f"You have no token {id}."))
    else:
        _add(context)


def _add(context: MessageContext) -> None:
    entry = auditing.entry(context, "token add")
    if reason := _why_not(context):
        audit.record(context.database, replace(entry, outcome=audit.Outcome.REFUSED))
        context.reply(Post(reason))
        return
    api = context.settings.api
    token, secret = store.add(context.database, entry, context.account, api.token_lifetime)
    words = f"This is your token {token.id}. It {expiry_of(token)}, and I will not show it again."
    advice = [f"The API is at {api.url}/v1, and MCP at {api.url}/mcp."] if api.url else []
    advice.append(f"Whoever has it reads all that you may. To revoke it, send me token remove {token.id}.")
    try:
        context.reply(Post(words, (Quote(secret, is_code=True), Quote(" ".join(advice), is_quoted=False))))
    except Exception:
        # The next attempt makes another, and this one may have reached nobody.
        if not context.replied:
            store.remove(context.database, entry, token.id, None)
        raise


def _why_not(context: MessageContext) -> str | None:
    """Return why the sender gets no token, if that is so. A guest's would outlast their invitation unnoticed."""
    if context.reader.standing != "employee" or not is_in_pilot(context.settings, context.account, context.reader):
        return f"I cannot give a token to your account. Please contact {context.contact}."
    if sum(not token.has_expired for token in store.tokens_of(context.database, _addresses(context))) >= _MAX_TOKENS:
        return f"You already have {_MAX_TOKENS} tokens. Send me token list, and remove one."
    return None


def _list(context: MessageContext) -> str:
    tokens = store.tokens_of(context.database, _addresses(context))
    return "\n".join(f"Token {token.id}: {life_of(token)}." for token in tokens) or "You have no tokens."


def _addresses(context: MessageContext) -> set[str]:
    """Return the addresses that are surely the sender's. An outsider has none, whatever their profile says."""
    return set() if context.account.outsider else {*context.reader.names, fold(context.reader.address or "")}
