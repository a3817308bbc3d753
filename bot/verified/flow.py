"""Which step handles each kind of message about verified answers."""

from bot.context import MessageContext
from bot.platform import CLICKS, Kind, Post
from bot.verified import editing, reviews, subscriptions
from core.db.database import Database
from core.settings.schema import Settings

STEPS = {
    Kind.VERIFIED_FORM: editing.click,
    Kind.VERIFIED_SAVE: editing.click,
    Kind.VERIFIED_APPROVE: editing.click,
    Kind.VERIFIED_CONFIRM: editing.click,
    Kind.VERIFIED_RETIRE: editing.click,
    Kind.SUBSCRIBE: subscriptions.subscribe,
    Kind.REVIEW: reviews.ask_for_review,
    Kind.ANSWERED: subscriptions.tell_of_answers,
}


def apologize(context: MessageContext) -> None:
    """Tell whoever clicked that it failed. Nobody waits for what the bot has queued, which comes up again by itself."""
    if context.message.kind is Kind.VERIFIED_SAVE:
        editing.return_form(context)
    elif context.message.kind in CLICKS:
        context.reply_privately(Post(context.apology))


def queue_messages(database: Database, settings: Settings, platform: str) -> None:
    """Put requests for reviews, and news of answers, in a platform's inbox. The bot calls this now and then."""
    reviews.queue_reviews(database, settings, platform)
    subscriptions.queue_checks(database, platform)
