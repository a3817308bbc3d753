"""Access tokens from an identity provider. bench/api_clients.py signs in through a real one."""

import json
import threading
import time
from functools import cache
from http.server import BaseHTTPRequestHandler, HTTPServer

import jwt
import pytest
from cryptography.hazmat.primitives.asymmetric import rsa

from bot.web import signing_keys
from core.errors import UsageError
from core.settings.load import parse_settings
from refdesk.doctor.api import api as check_api
from refdesk.doctor.finding import run_check
from tests.support.company import ANN, BOB
from tests.support.web import refusal

URL, TENANT = "https://refdesk.acme.example", "0a1b2c3d-0000-4000-8000-00000000acfe"


@cache
def key(name):
    return rsa.generate_private_key(65537, 2048)


class Provider(HTTPServer):
    """Publishes a discovery document and keys on loopback, and signs tokens."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.issuer = f"http://127.0.0.1:{self.server_port}/{TENANT}/v2.0"
        self.kids, self.is_down, self.requests = ["first"], False, 0

    def token(self, kid="first", signer=None, typ="JWT", **claims):
        claims = {"iss": self.issuer, "aud": f"{URL}/mcp", "exp": time.time() + 600, "scope": "read"} | claims
        claims = {"email": ANN, "email_verified": True, "azp": "agent"} | claims
        stated = {name: value for name, value in claims.items() if value is not None}
        return jwt.encode(stated, key(signer or kid), "RS256", {"kid": kid, "typ": typ})

    def documents(self):
        keys = [jwt.algorithms.RSAAlgorithm.to_jwk(key(kid).public_key(), True) | {"kid": kid} for kid in self.kids]
        described = {"issuer": self.issuer, "jwks_uri": f"{self.issuer}/keys"}
        secret = {"kty": "oct", "kid": "shared", "k": "A" * 43}
        return {".well-known/openid-configuration": described, "keys": {"keys": [*keys, secret]}}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        self.send_response(500 if self.server.is_down else 200)
        self.end_headers()
        self.wfile.write(json.dumps(self.server.documents()[self.path.removeprefix(f"/{TENANT}/v2.0/")]).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def provider(web):
    with Provider() as provider:
        threading.Thread(target=provider.serve_forever, args=(0.02,), daemon=True).start()
        web.configure(api={"url": URL}, oidc={"issuer": provider.issuer})
        yield provider
        provider.shutdown()


def status(web, token, page=2):
    return web.document(token, "wiki", page).status_code


def test_only_a_sound_access_token_with_a_verified_address_is_its_person(web, provider):
    token = provider.token
    sound = [token(), token(aud=["other", URL]), token(email="Ann@Acme.example"), token(scope=None, typ="at+jwt")]
    assert [status(web, each) for each in (*sound, token(email=BOB))] == [200] * 4 + [404]
    assert web.company.database.run("SELECT DISTINCT conversation FROM audit") == [("oidc client agent",)]
    claims = jwt.decode(token(), options={"verify_signature": False})
    bad = [
        (token(signer="other"), "signature is wrong"),
        (token(kid="other"), "does not publish"),
        (jwt.encode(claims, None, "none"), "not signed with a public key"),
        (jwt.encode(claims, bytes(32), "HS256", {"kid": "shared"}), "not signed with a public key"),
        (token(iss=f"{provider.issuer}/"), "another issuer"),
        (token(aud="https://other.example"), "another audience"),
        (token(aud=None), 'no "aud"'),
        (token(exp=time.time() - 30), "expired"),
        (token(exp=None), 'no "exp"'),
        (token(nbf=time.time() + 600), "not valid yet"),
        (token(scope=None), "ID token"),
        (token(email=None, preferred_username=ANN, sub=ANN), "no email address"),
        (token(email=[ANN]), "no email address"),
        (token(email=f"{ANN}\ud800"), "no email address"),
        (token(email_verified=None), "verified"),
        (token(email_verified="false"), "verified"),
        (token(email_verified=False, xms_edov=True), "verified"),
        ("a.b.c", "valid JWT"),
    ]
    for each, cause in bad:
        reply = web.document(each, "wiki", 2)
        assert (refusal(reply), cause in reply.json()["error"]) == ((401, "invalid_token"), True), reply.text
    assert provider.requests == 2
    assert status(web, ANN) == 200


def test_entras_claims_say_who_is_a_guest_and_which_scope_is_granted(web, provider):
    web.configure(oidc={"audience": "client-id", "scope": "api://refdesk/read"})

    def entra(**claims):
        usual = {"aud": "client-id", "tid": TENANT, "oid": "1-2", "scope": None, "scp": "read", "email_verified": None}
        return provider.token(**usual | {"xms_edov": True} | claims)

    guests = [entra(acct=1), entra(idp="https://sts.windows.net/another-tenant/")]
    assert [status(web, each, 1) for each in (entra(acct=0), *guests, entra(xms_edov=False))] == [200, 404, 404, 401]
    assert status(web, entra(aud=f"{URL}/mcp")) == 401
    lacking = web.document(entra(scp="write"), "wiki", 1)
    assert refusal(lacking) == (403, "insufficient_scope")
    assert 'scope="api://refdesk/read"' in lacking.headers["WWW-Authenticate"]
    web.configure(oidc={"address_claim": "upn"})
    assert [status(web, entra(upn=upn, xms_edov=None)) for upn in (ANN, BOB, None)] == [200, 404, 401]
    assert web.http.get("/.well-known/oauth-protected-resource/mcp").json() == {
        "resource": f"{URL}/mcp",
        "resource_name": "Refdesk",
        "authorization_servers": [provider.issuer],
        "scopes_supported": ["api://refdesk/read"],
        "bearer_methods_supported": ["header"],
    }


def test_keys_outlast_an_outage_for_a_while_and_follow_a_rotation(web, provider, monkeypatch):
    def doctor():
        found = run_check(lambda: check_api(web.company.settings(), web.company.database))
        return f"{found.status}: {found.message}"

    provider.is_down = True
    replies = [web.document(provider.token(), "wiki", 2) for _ in range(3)]
    assert {(*refusal(reply), reply.headers["Retry-After"]) for reply in replies} == {(503, "unavailable", "10")}
    assert (provider.requests, status(web, ANN)) == (1, 200)
    assert doctor().startswith("failed") and "answers 500" in doctor()

    monkeypatch.setattr(signing_keys, "PAUSE_SECONDS", 0)
    monkeypatch.setattr(signing_keys, "_FRESH_SECONDS", 0)
    provider.is_down = False
    assert (status(web, provider.token()), "publishes 1 signing key" in doctor()) == (200, True)
    provider.is_down = True
    assert [status(web, provider.token(kid)) for kid in ("first", "other")] == [200, 503]
    with monkeypatch.context() as patch:
        patch.setattr(signing_keys, "_USABLE_SECONDS", 0)
        assert status(web, provider.token()) == 503
    provider.is_down, provider.kids = False, ["other"]
    assert [status(web, provider.token(kid)) for kid in ("first", "other")] == [401, 200]
    web.configure(oidc={"issuer": f"{provider.issuer}/"})
    assert "must be exactly that" in doctor()


@pytest.mark.parametrize(
    ("tables", "message"),
    [
        ('[oidc]\nissuer = "https://login.acme.example"', "needs api.url"),
        ('[oidc]\nissuer = "http://login.acme.example"', "must be an HTTPS address"),
        ('[oidc]\nissuer = "https://a.example"\naddress_claim = "preferred_username"', "change their own"),
        ('[oidc]\nissuer = "https://a.example"\nscope = "read write"', "one scope"),
        ('[api]\nurl = "https://acme.example/refdesk"', "without a path"),
        ('[api]\norigins = ["*"]', "without a path"),
    ],
)
def test_unsafe_settings_are_refused(tmp_path, tables, message):
    with pytest.raises(UsageError, match=message):
        parse_settings(f'[organization]\ndomains = ["acme.example"]\n{tables}', tmp_path / "refdesk.toml")
