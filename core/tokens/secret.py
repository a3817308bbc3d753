"""The text of a personal token."""

import hashlib
import re
import secrets

PREFIX = "rdp_"
_BYTES = 24
_SECRET = re.compile(rf"{PREFIX}[0-9a-f]{{{2 * _BYTES}}}")


def new_secret() -> str:
    return PREFIX + secrets.token_hex(_BYTES)


def is_secret(text: str) -> bool:
    """Tell whether the text has the form of a personal token."""
    return _SECRET.fullmatch(text) is not None


def digest_of(secret: str) -> bytes:
    """Return what is stored in a token's place. Nobody can guess 192 random bits, so a quick hash is enough."""
    return hashlib.sha256(secret.encode()).digest()


def without_secrets(text: str) -> str:
    """Return a message without any token that was pasted into it, which would be stored and shown to a model."""
    return _SECRET.sub("(a token)", text)
