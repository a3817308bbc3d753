"""Pointing the asker to people: a page's owner, and whom to turn to instead of the bot."""

from core.answer.types import NOT_FOUND, NOT_FOUND_HERE, Answer
from core.conversation.situation import Situation
from core.conversation.types import IntentAnswer
from core.documents.document import Document
from core.settings.schema import Settings


def offers_hand_off(answer: Answer) -> bool:
    """Tell whether a reply offers to ask an expert: a refusal, an unsure reply, or an intent's reply that says so."""
    if isinstance(answer, IntentAnswer):
        return answer.offer
    return not answer.answered and answer.refusal in (NOT_FOUND, NOT_FOUND_HERE)


def person(situation: Situation) -> IntentAnswer:
    """Name the owner of the last answer's page and the contact, and offer to ask an expert."""
    owned = tuple(document for document in situation.documents if document.owner)
    contact = f"{'Or' if owned else 'To reach a person,'} contact {contact_of(situation.settings)}."
    words = [f'You can ask {document.owner}, who owns or last edited "{document.title}".' for document in owned]
    return situation.reply(" ".join([*words, contact]), listed=owned, offer=True)


def owner(situation: Situation) -> IntentAnswer:
    """Name the owner of the page that is meant."""
    if not (documents := situation.documents):
        return situation.no_page()
    words = list(map(_owner_of, documents))
    if not any(document.owner for document in documents):
        words.append(f"You can ask {contact_of(situation.settings)}.")
    return situation.reply(" ".join(words), listed=documents)


def _owner_of(document: Document) -> str:
    # A source that names no owner, or one who has left, gives the last editor instead.
    if document.owner:
        return f'{document.owner} owns or last edited "{document.title}".'
    return f'I do not know who owns "{document.title}".'


def contact_of(settings: Settings) -> str:
    """Return whom people should turn to for help."""
    return settings.chat.contact or " or ".join(settings.organization.admins[:3]) or "your IT team"
