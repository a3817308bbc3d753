"""From an answer to a post, and from a long post to parts that a platform accepts."""

from collections.abc import Iterator
from dataclasses import replace

from bot import feedback
from bot.platform import Button, Kind, Post, Quote, SourceLink
from core.answer.types import RELATED, Answer, Statement
from core.conversation.hand_off import offers_hand_off
from core.conversation.intents import Intent
from core.conversation.library import SYSTEMS
from core.conversation.pages import END_OF_PAGE
from core.conversation.types import IntentAnswer
from core.documents.document import Document
from core.settings.schema import Settings

_MAX_SECTION = 100
_PROMPTS = 3
_MAX_PROMPT = 500


def post_of(answer: Answer, settings: Settings, reference: str) -> Post:
    """Return the post for an answer, an unsure reply or a refusal. Its buttons hand back `reference`."""
    offer = offers_hand_off(answer)
    buttons = feedback.offers(reference) if offer else ()
    if isinstance(answer, IntentAnswer) and offer and answer.listed:
        listed = tuple(source_link(settings, 0, document) for document in answer.listed)
        return Post(answer.preface, related=listed, buttons=buttons)
    if answer.answered:
        sources = tuple(
            source_link(settings, number, cited, _last_heading(cited.section or ""), cited.location)
            for number, cited in enumerate(answer.sources, start=1)
        )
        quotes = tuple(Quote(**vars(paragraph)) for paragraph in answer.paragraphs)
        return Post(
            answer.preface, quotes, sources, reference=reference, votes=True, buttons=_next_steps(answer, reference)
        )
    words = answer.preface
    closest = [quote for statement in answer.unsure for quote in _closest_quotes(settings, statement)]
    related = tuple(source_link(settings, 0, document) for document in answer.further_reading)
    if related and closest:
        closest.append(Quote(RELATED, is_quoted=False))
    elif related:
        words += f" {RELATED}"
    return Post(words, tuple(closest), related=related, buttons=buttons)


def _next_steps(answer: Answer, reference: str) -> tuple[Button, ...]:
    """Return "Show more" for an answer that leaves something out, or prompts for the documents given as examples."""
    intent = answer.intent if isinstance(answer, IntentAnswer) else None
    if any(statement.note and statement.note != END_OF_PAGE for statement in answer.statements):
        return (Button("Show more", Kind.MORE, reference),)
    if intent not in (Intent.ABILITIES, Intent.CHANGES):
        return ()
    linked = [each for each in answer.sources if each.url and len(each.url) < _MAX_PROMPT][:_PROMPTS]
    return tuple(Button(f"Summarise {each.title}", Kind.PROMPT, f"summarise {each.url}") for each in linked)


def _closest_quotes(settings: Settings, statement: Statement) -> list[Quote]:
    """Return the paragraphs of a closest quotation, the last one with the link to its document."""
    passage = statement.passages[0]
    source = source_link(settings, 0, passage.document, _last_heading(passage.section), passage.location)
    quotes = [Quote(**vars(paragraph)) for paragraph in statement.with_note]
    return [*quotes[:-1], *(replace(last, source=source) for last in quotes[-1:])]


def _last_heading(section: str) -> str:
    return section.rpartition(" > ")[2][:_MAX_SECTION]


def source_link(settings: Settings, number: int, document: Document, *place: str | None) -> SourceLink:
    """Return a document's link, with its system, the place in it and its date as details."""
    system = SYSTEMS.get(settings.sources[document.source].kind, document.source)
    details = " · ".join(filter(None, (system, *place, document.date)))
    return SourceLink(number=number, title=document.title, url=document.url, details=details)


def split(post: Post, limit: int) -> list[Post]:
    """Split a post into parts of at most `limit` characters of text and addresses.

    The sources and buttons go with the last.
    """
    parts = [Post(words.text) for words in _cut(Quote(post.words), limit)] or [Post()]
    for quote in [piece for whole in post.quotes for piece in _cut(whole, limit)]:
        last = parts[-1]
        if len(last.words) + sum(map(_size, (*last.quotes, quote))) > limit and (last.words or last.quotes):
            parts.append(Post(quotes=(quote,)))
        else:
            parts[-1] = replace(last, quotes=(*last.quotes, quote))
    parts[-1] = replace(post, words=parts[-1].words, quotes=parts[-1].quotes)
    return parts


def _size(quote: Quote) -> int:
    return len(quote.text) + sum(len(link.address) for link in quote.links)


def _cut(quote: Quote, limit: int) -> Iterator[Quote]:
    """Yield pieces of at most `limit` characters, cut at a line's end if possible, and otherwise between words."""
    while (room := _room(quote, limit)) < len(quote.text):
        at = quote.text.rfind("\n", room // 2, room)
        if at <= 0:
            at = quote.text.rfind(" ", room // 2, room)
        end, start = (at, at + 1) if at > 0 else (room, room)
        yield replace(quote.part(0, end), source=None)
        quote = quote.part(start, len(quote.text))
    if quote.text:
        yield quote


def _room(quote: Quote, limit: int) -> int:
    """Return how much of a quote's text fits in `limit` characters with its addresses, without ending in a link."""
    for link in quote.links:
        if link.start >= limit:
            break
        limit -= len(link.address)
        if link.end > limit:
            return link.start or max(limit, 1)
    return limit
