"""Between Slack's markup and plain text."""

import html
import re
from typing import Any

from core.answer import Answer
from core.documents import Citation

_TOKEN = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>")


def plain(text: str) -> str:
    """What the person typed, with links as their labels and without mentions."""
    typed = _TOKEN.sub(lambda token: token[2] or ("" if token[1].startswith(("@", "!", "#")) else token[1]), text)
    return html.unescape(typed).strip()


def escape(text: str) -> str:
    """These three characters are all that can make a mention or a labelled link."""
    return html.escape(text, quote=False)


def message_of(answer: Answer) -> dict[str, Any]:
    """The arguments of chat.postMessage. Rich text elements are literal, so documents cannot add markup."""
    parts = [{"type": "rich_text_quote", "elements": [_text(text)]} for text in answer.paragraphs]
    parts += [_source(number, document) for number, document in enumerate(answer.sources, start=1)]
    parts = parts or [{"type": "rich_text_section", "elements": [_text(answer.refusal)]}]
    sources = "".join(f"\n[{n}] {_fallback(document)}" for n, document in enumerate(answer.sources, start=1))
    return {
        "blocks": [{"type": "rich_text", "elements": parts}],
        "text": escape(answer.text) + sources,
        # Slack's servers fetch the links that they unfurl.
        "unfurl_links": False,
        "unfurl_media": False,
    }


def _text(text: str) -> dict[str, str]:
    return {"type": "text", "text": text}


def _source(number: int, document: Citation) -> dict[str, Any]:
    title = {"type": "link", "url": document.url, "text": document.title} if document.url else _text(document.title)
    details = [_text(_details(document))] if _details(document) else []
    return {"type": "rich_text_section", "elements": [_text(f"[{number}] "), title, *details]}


def _fallback(document: Citation) -> str:
    title = f"<{escape(document.url)}|{escape(document.title)}>" if document.url else escape(document.title)
    return title + escape(_details(document))


def _details(document: Citation) -> str:
    return "".join(f" · {detail}" for detail in (document.location, document.date) if detail)
