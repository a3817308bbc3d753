"""The public keys with which the identity provider signs its tokens."""

import logging
import math
import threading
import time
from typing import Any

import requests
from jwt import PyJWK, PyJWKSet, PyJWTError

from core.errors import TemporaryError
from core.settings.api import is_secure

ALGORITHMS = ("RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA")
_TIMEOUT = 4
_FRESH_SECONDS = 600
_USABLE_SECONDS = 6 * 3600
# Anyone can send tokens with made-up key ids, and each would otherwise cost the provider a request.
PAUSE_SECONDS = 10
log = logging.getLogger(__name__)


class SigningKeys:
    """One issuer's keys. Unlike PyJWT's own client, it keeps them through an outage, and then does not ask often."""

    def __init__(self, issuer: str) -> None:
        self.issuer = issuer
        self._keys: dict[str | None, PyJWK] = {}
        self._fetched = self._tried = -math.inf
        self._fetching = threading.Lock()

    def find(self, id: str | None) -> PyJWK | None:
        """Return the key with this id, or None if the provider has none. A `TemporaryError` says that it is down."""
        known = self._stored(id)
        is_fresh = known and time.monotonic() - self._fetched < _FRESH_SECONDS
        # Whoever has a key to go on with does not wait for another thread's fetch.
        if not is_fresh and self._fetching.acquire(blocking=not known):
            try:
                self._refresh()
            finally:
                self._fetching.release()
        if not (key := self._stored(id)) and self._tried > self._fetched:
            raise TemporaryError("The identity provider's keys cannot be fetched.")
        return key

    def _stored(self, id: str | None) -> PyJWK | None:
        keys = self._keys if time.monotonic() - self._fetched < _USABLE_SECONDS else {}
        # A provider with a single key need not name it.
        return next(iter(keys.values())) if id is None and len(keys) == 1 else keys.get(id)

    def _refresh(self) -> None:
        if time.monotonic() - self._tried < PAUSE_SECONDS:
            return
        try:
            self._keys = fetch_keys(self.issuer)
        except TemporaryError as error:
            log.error("%s", error)
            self._tried = time.monotonic()
        else:
            self._fetched = self._tried = time.monotonic()


def fetch_keys(issuer: str) -> dict[str | None, PyJWK]:
    """Return the keys that the issuer's discovery document leads to, by their ids."""
    described = _get_json(f"{issuer.removesuffix('/')}/.well-known/openid-configuration")
    if (named := described.get("issuer")) != issuer:
        raise TemporaryError(f'The identity provider calls itself "{named}". oidc.issuer must be exactly that.')
    url = described.get("jwks_uri")
    if not isinstance(url, str) or not (url.startswith("https://") or _is_on_this_machine(issuer, url)):
        raise TemporaryError(f"{issuer} names no HTTPS address for its keys.")
    try:
        keys = PyJWKSet.from_dict(_get_json(url)).keys
    except PyJWTError:
        keys = []
    signing = [key for key in keys if key.public_key_use in ("sig", None) and key.algorithm_name in ALGORITHMS]
    if not signing:
        raise TemporaryError(f"{url} holds no public key for signatures.")
    return {key.key_id: key for key in signing}


def _is_on_this_machine(issuer: str, url: str) -> bool:
    """Tell whether a provider without TLS, which the settings allow only on loopback, keeps its keys there too."""
    return issuer.startswith("http://") and "@" not in url and is_secure(url)


def _get_json(url: str) -> dict[str, Any]:
    try:
        response = requests.get(url, timeout=_TIMEOUT, allow_redirects=False)
        body = response.json() if response.status_code == 200 else None
    except requests.RequestException as error:
        raise TemporaryError(f"{url} cannot be read ({type(error).__name__}). Check oidc.issuer.") from None
    if not isinstance(body, dict):
        raise TemporaryError(f"{url} answers {response.status_code}, without a JSON object. Check oidc.issuer.")
    return body
