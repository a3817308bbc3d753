"""A token in words, for the command line and for chat."""

from core.language.wording import ago
from core.tokens.store import Token


def expiry_of(token: Token) -> str:
    """Return words such as "expires on 2027-03-01"."""
    if token.expires is None:
        return "never expires"
    return f"{'expired' if token.has_expired else 'expires'} on {token.expires:%Y-%m-%d at %H:%M} UTC"


def life_of(token: Token) -> str:
    """Return when a token was made, when it was last used, and when it expires."""
    where = f" in {token.platform.capitalize()}" if token.platform else ""
    used = f"last used {ago(token.last_used)}" if token.last_used else "never used"
    return f"made{where} on {token.created:%Y-%m-%d}, {used}, {expiry_of(token)}"
