"""Checking an access token from the company's identity provider, and telling whose it is."""

from collections.abc import Sequence
from typing import Any

import jwt

from bot.web.errors import WebError, bad_token
from bot.web.signing_keys import ALGORITHMS, PAUSE_SECONDS, SigningKeys
from core.access.audience import Account
from core.access.rules import fold, is_address
from core.errors import TemporaryError
from core.language.text import clean
from core.settings.api import OidcSettings

Claims = dict[str, Any]
_CLOCK_SKEW_SECONDS = 5
_MAX_ADDRESS = 320
_CAUSES: dict[type[Exception], str] = {
    jwt.ExpiredSignatureError: "The token has expired.",
    jwt.ImmatureSignatureError: "The token is not valid yet.",
    jwt.InvalidIssuerError: "The token is from another issuer than oidc.issuer.",
    jwt.InvalidAudienceError: "The token was issued for another audience than Refdesk.",
    jwt.InvalidSignatureError: "The token's signature is wrong.",
    jwt.InvalidAlgorithmError: "The token is not signed with a public key of the identity provider.",
}


def verified_claims(token: str, oidc: OidcSettings, audiences: Sequence[str], keys: SigningKeys) -> Claims:
    """Return the claims of an access token whose signature, issuer, audience, expiry and scope all hold."""
    try:
        header = jwt.get_unverified_header(token)
        if header.get("alg") not in ALGORITHMS:
            raise jwt.InvalidAlgorithmError
        if not (key := keys.find(header.get("kid"))):
            raise bad_token("The token is signed with a key that the identity provider does not publish.")
        claims: Claims = jwt.decode(
            token,
            key,
            algorithms=ALGORITHMS,
            issuer=oidc.issuer,
            audience=audiences,
            leeway=_CLOCK_SKEW_SECONDS,
            options={"require": ["exp", "iss", "aud"], "verify_iat": False},
        )
    except jwt.MissingRequiredClaimError as error:
        raise bad_token(f'The token has no "{error.claim}" claim.') from None
    except jwt.PyJWTError as error:
        raise bad_token(_CAUSES.get(type(error), "The token is neither a personal token nor a valid JWT.")) from None
    except TemporaryError as error:
        raise WebError(503, "unavailable", str(error), PAUSE_SECONDS) from None
    _check_scope(header, claims, oidc.scope)
    return claims


def account_in(claims: Claims, oidc: OidcSettings) -> Account:
    """Return the account that verified claims vouch for, or raise if their address cannot be trusted."""
    stated = claims.get(oidc.address_claim)
    address = fold(stated) if isinstance(stated, str) else ""
    if len(address) > _MAX_ADDRESS or clean(address) != address or not is_address(address):
        raise bad_token(f'The token has no email address in "{oidc.address_claim}".')
    # Entra ID never sends email_verified. Its xms_edov says that the address's domain belongs to the user's tenant.
    is_verified = claims.get("email_verified", claims.get("xms_edov")) in (True, "true")
    if oidc.address_claim == "email" and not is_verified:
        raise bad_token("The token does not say that its email address is verified.")
    tenant, object_id = claims.get("tid"), claims.get("oid")
    if not (isinstance(tenant, str) and tenant in oidc.issuer.split("/")[3:]):
        return Account(address)
    # As in Teams, Entra ID says who is a guest, and its object id is how SharePoint knows the person.
    is_guest = claims.get("acct") in (1, "1") or "#ext#" in address or tenant not in str(claims.get("idp", tenant))
    return Account(address, guest=is_guest, aliases=(fold(object_id),) if isinstance(object_id, str) else ())


def _check_scope(header: Claims, claims: Claims, needed: str | None) -> None:
    """Raise unless this is an access token, with the scope that is needed. An ID token has no scopes."""
    stated = claims.get("scope", claims.get("scp"))
    if stated is None and header.get("typ") not in ("at+jwt", "application/at+jwt"):
        raise bad_token("The token has no scopes, so it is an ID token. Send an access token.")
    granted = stated if isinstance(stated, list) else str(stated or "").split()
    # Entra ID is asked for "api://refdesk/read", and grants "read".
    if needed and needed not in granted and needed.rpartition("/")[2] not in granted:
        raise WebError(403, "insufficient_scope", f'The token lacks the scope "{needed}".')
