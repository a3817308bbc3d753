"""Which one person a request is from. Only its bearer token says so."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from bot.web import oidc
from bot.web.errors import bad_token
from bot.web.lane import Lane
from bot.web.signing_keys import SigningKeys
from core.access.audience import Account
from core.db.database import Database
from core.db.queries import Queries
from core.gate.readers import identify_without_groups
from core.language.text import one_line
from core.settings.api import OidcSettings
from core.settings.schema import Settings
from core.tokens import store
from core.tokens.secret import PREFIX

SQL = Queries("bot.web", "calls")
MCP_PATH = "/mcp"
_MAX_CLIENT = 200


@dataclass(frozen=True, kw_only=True)
class Caller:
    """The person whom a token stands for. Whether they are served is for the question service to say."""

    account: Account
    address: str
    """Their main address, so that all of their tokens share their limits."""
    credential: str
    """What the audit log calls the token."""
    settings: Settings
    """Those in force when the request arrived."""


class Callers:
    """Identifies callers by personal tokens, and by the identity provider's if one is set up."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._keys_of: Callable[[str], SigningKeys] = lru_cache(maxsize=1)(SigningKeys)
        # A lane for each kind, so that an identity provider that hangs holds up no personal token.
        self._personal, self._provided = (Lane(threads=4, places=256, timeout=3) for _ in range(2))

    async def identify(self, token: str, settings: Settings) -> Caller:
        """Return whose token this is, or raise a `WebError` that says what is wrong with it."""
        if settings.oidc and not token.startswith(PREFIX):
            keys = self._keys_of(settings.oidc.issuer)
            return await self._provided.run(partial(self._by_access_token, token, settings, settings.oidc, keys))
        return await self._personal.run(partial(self._by_personal_token, token, settings))

    def _by_personal_token(self, secret: str, settings: Settings) -> Caller:
        if not (token := store.use(self._database, secret)):
            raise bad_token("The token is unknown, or has been revoked.")
        if token.has_expired:
            raise bad_token("The token has expired.")
        if token.platform and not settings.api.tokens_in_chat:
            raise bad_token("Tokens from the bot are no longer accepted.")
        return self._caller(token.account, f"token {token.id}", settings)

    def _by_access_token(self, token: str, settings: Settings, provider: OidcSettings, keys: SigningKeys) -> Caller:
        audiences = provider.audience or (f"{settings.api.url}{MCP_PATH}", str(settings.api.url))
        claims = oidc.verified_claims(token, provider, audiences, keys)
        client = next((claims[name] for name in ("client_id", "azp", "cid", "appid") if name in claims), "unnamed")
        credential = f"oidc client {one_line(str(client))[:_MAX_CLIENT]}"
        return self._caller(oidc.account_in(claims, provider), credential, settings)

    def _caller(self, account: Account, credential: str, settings: Settings) -> Caller:
        with self._database.snapshot() as connection:
            [(is_guest,)] = connection.execute(SQL["is_slack_guest"], {"address": account.address})
            account = replace(account, guest=account.guest or is_guest)
            [reader] = identify_without_groups(connection, settings, [account])
        address = reader.address or str(account.address)
        return Caller(account=account, address=address, credential=credential, settings=settings)
