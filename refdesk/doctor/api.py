"""The check of the HTTP API and MCP: the identity provider's keys, encryption, and tokens about to expire."""

from datetime import UTC, datetime, timedelta

from bot.web.signing_keys import fetch_keys
from core.db.database import Database
from core.language.wording import count
from core.settings.api import is_secure
from core.settings.schema import Settings
from core.settings.sources import LOOPBACK
from core.tokens.store import tokens_of
from refdesk.doctor.finding import Finding, passed

_SOON = timedelta(days=7)


def api(settings: Settings, database: Database | None) -> Finding:
    """Check that somebody can sign in, and that what they send is not open to the network."""
    stated, now = settings.api, datetime.now(UTC)
    tokens = [token for token in tokens_of(database, None) if not token.has_expired] if database else []
    if not (stated.model_fields_set or settings.oidc or tokens):
        return Finding("skipped", "There is no [api] table and no token. `refdesk token add` is the first step.")
    said = f"{count(len(tokens), 'personal token')} can be used." if database else "Tokens were not counted."
    if settings.oidc:
        keys = count(len(fetch_keys(settings.oidc.issuer)), "signing key")
        said += f" {settings.oidc.issuer} publishes {keys}. Only a sign-in can prove the audience and the claims."
    expiring = [str(token.id) for token in tokens if token.last_used and token.expires and token.expires < now + _SOON]
    is_encrypted = is_secure(stated.url) if stated.url else stated.host in LOOPBACK
    has_way_in = tokens or settings.oidc or stated.tokens_in_chat or not database
    return passed(
        said,
        None if has_way_in else "Nobody can sign in. Make a token with `refdesk token add`, or set up [oidc].",
        None if is_encrypted else "Nothing is encrypted. Put a proxy with TLS in front, and name it in api.url.",
        f"These tokens are in use, and expire within a week: {', '.join(expiring)}." if expiring else None,
    )
