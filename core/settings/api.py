"""The settings of the HTTP API and MCP, and of the identity provider whose tokens they accept."""

import re
from datetime import timedelta
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from core.settings.sources import LOOPBACK
from core.settings.values import Interval, OneOrMany, Port, Table

_HOST = r"https?://(?:[A-Za-z0-9._-]+|\[[0-9A-Fa-f:]+\])(?::\d{1,5})?"
# OpenID Connect says that nobody may rely on these, and most providers let people edit their own.
_CHOSEN_BY_THE_USER = ("name", "nickname", "preferred_username", "given_name", "family_name", "unique_name")


def is_secure(url: str) -> bool:
    """Tell whether nobody on the network can read or alter what is sent to this address."""
    parts = urlsplit(url)
    return parts.scheme == "https" or (parts.scheme == "http" and parts.hostname in LOOPBACK)


def _origin(value: str) -> str:
    if not re.fullmatch(_HOST, origin := value.strip().lower().removesuffix("/")):
        raise ValueError(f'"{value}" is not an address without a path, such as "https://refdesk.acme.example"')
    return origin.removesuffix(":443" if origin.startswith("https") else ":80")


def _issuer(value: str) -> str:
    """Validate an issuer. It is kept letter for letter, since a token's must be the very same."""
    if not re.fullmatch(rf"{_HOST}(?:/[\w.~%/-]*)?", value, re.ASCII) or not is_secure(value):
        raise ValueError('must be an HTTPS address such as "https://login.acme.example/realms/acme"')
    return value


def _scope(value: str) -> str:
    if not re.fullmatch(r"[!#-\[\]-~]+", value):
        raise ValueError('must be one scope, such as "refdesk:read"')
    return value


def _address_claim(value: str) -> str:
    if value in _CHOSEN_BY_THE_USER:
        raise ValueError(f'people can often change their own "{value}". Name a claim that only admins can set')
    return value


Origin = Annotated[str, AfterValidator(_origin)]
Text = Annotated[str, Field(pattern=r"\S")]


class ApiSettings(Table):
    enabled: bool = False
    """`refdesk up` serves the API and MCP too. `refdesk api` does so in any case."""
    host: str = "127.0.0.1"
    """Where they listen."""
    port: Port = 8470
    """Their port."""
    url: Origin | None = None
    """The address at which clients reach them, such as your proxy's. `[oidc]` needs it."""
    origins: Annotated[tuple[Origin, ...], OneOrMany] = ()
    """The sites whose pages may call them from a browser."""
    documents_per_hour: Annotated[int, Field(ge=1)] = 200
    """How many [whole documents](api.md#limits) one person may take."""
    token_lifetime: Interval = timedelta(days=90)
    """How long a new personal token lasts."""
    tokens_in_chat: bool = False
    """Employees may [ask the bot for a token](api.md#from-the-bot)."""


class OidcSettings(Table):
    issuer: Annotated[str, AfterValidator(_issuer)]
    """Your identity provider, exactly as its tokens' `iss` names it."""
    audience: Annotated[tuple[Text, ...], OneOrMany] = ()
    """What a token's `aud` must hold one of. Without it, `api.url` or that with `/mcp`."""
    scope: Annotated[str, AfterValidator(_scope)] | None = None
    """A scope that clients are told to ask for, and that a token must have."""
    address_claim: Annotated[Text, AfterValidator(_address_claim)] = "email"
    """The [claim with the person's address](api.md#whose-token-it-is). `"email"` counts only if it is verified."""
