"""Bad requests, a full queue and a database that is down."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from datetime import timedelta
from itertools import islice

import pytest

from bot.web import body, guard
from bot.web.lane import Lane
from bot.web.server import serving
from core.errors import RefdeskError
from core.questions.pipeline import Pipeline
from tests.support.company import ANN, wait_for
from tests.support.web import refusal, replica

JSON = {"Content-Type": "application/json"}
ROUTES = [("POST", "/v1/ask"), ("GET", "/v1/documents/wiki/1"), ("POST", "/mcp"), ("GET", "/mcp"), ("GET", "/other")]


def test_every_route_but_the_description_needs_a_good_token(web):
    good, expired = web.new_token(ANN, timedelta(hours=1)), web.new_token(ANN, timedelta(seconds=-1))
    headers = {
        "no_token": [[], [("Authorization", f"Basic {good}")], [("Authorization", f"Bearer {good}")] * 2],
        "invalid_token": [
            [("Authorization", b"Bearer " + token)]
            for token in (expired.encode(), b"rdp_" + b"0" * 48, good[:-1].encode(), b"a.b.c", b"\xff\xfe")
        ],
    }
    for method, path in ROUTES:
        for code, bad in headers.items():
            replies = [web.http.request(method, f"{path}?access_token={good}", headers=each) for each in bad]
            assert set(map(refusal, replies)) == {(401, code)}
    assert "expired" in web.document(expired, "wiki", 1).json()["error"]
    assert web.http.get("/v1/documents/wiki/1", headers={"Authorization": f"bearer {good}"}).is_success
    assert (web.http.get("/").status_code, web.http.get("/").text) == (200, "")


def test_bad_input_gets_a_4xx_that_names_its_cause(web):
    too_large = b'{"text": "%s"}' % (b"x" * body.MAX_BYTES)
    for_both = [
        (too_large, 413, "262,144 bytes"),
        (b'{"text": %s}' % (b"[" * 32 + b"]" * 32), 400, "32 levels"),
        (b"[" * 100_000, 400, "32 levels"),
        (b'{"text": "a\\ud800"}', 400, "not JSON"),
        (b'{"text": "\xff"}', 400, "UTF-8"),
        (b'{"text": "a", "limit": NaN}', 400, "not JSON"),
    ]
    for_search = [
        (b'{"text": %s}' % (b"[" * 31 + b"]" * 31), 422, '"text" should be a valid string'),
        (b'{"as": "bob@acme.example"}', 422, '"as" is not a known field'),
        (b"", 422, "The body is missing"),
        (b"{}", 422, '"text" is missing'),
        (b'{"text": " \\u0000\\u200b"}', 422, '"text" is empty'),
        (b'{"text": "%s"}' % (b"x" * 2001), 422, "at most 2000 characters"),
        (b'{"text": "a", "limit": 101}', 422, '"limit" should be less than or equal to 100'),
        (b'{"text": "a", "limit": true}', 422, '"limit" should be a valid integer'),
        (b"[]", 422, "The body should be a JSON object"),
    ]
    headers = web.headers(ANN) | JSON
    for path, cases in (("/mcp", for_both), ("/v1/search", for_both + for_search)):
        for content, status, cause in cases:
            reply = web.http.post(path, content=content, headers=headers)
            assert (refusal(reply)[0], cause in reply.json()["error"]) == (status, True), reply.text
        chunks = (too_large[at : at + 4096] for at in range(0, len(too_large), 4096))
        assert refusal(web.http.post(path, content=chunks, headers=headers)) == (413, "too_large")
        assert refusal(web.http.post(path, data={"text": "a"}, headers=web.headers(ANN))) == (415, "not_json")
    assert web.http.post("/v1/search", content=iter([b'{"text": "lun', b'ch\\u0000"}']), headers=headers).is_success
    turn = {"role": "user", "text": "a", "as": ANN}
    assert '"history.0.as" is not a known' in web.post(ANN, "ask", text="a", history=[turn]).json()["error"]
    assert refusal(web.http.get("/v1/documents/wiki/1?as=bob@acme.example", headers=headers)) == (400, "invalid")
    assert refusal(web.http.get("/v1/ask", headers=headers)) == (405, "wrong_method")
    assert refusal(web.http.get("/v1/documents", headers=headers)) == (404, "no_route")


def test_body_that_stalls_is_given_up(web, monkeypatch):
    monkeypatch.setattr(body, "_TIMEOUT", 0.05)
    headers = web.headers(ANN) | JSON | {"Host": "x", "Content-Length": "99"}
    with socket.create_connection(("127.0.0.1", web.http.base_url.port), 30) as connection:
        lines = ["POST /v1/ask HTTP/1.1", *map(": ".join, headers.items()), "", "{"]
        connection.sendall("\r\n".join(lines).encode())
        assert connection.recv(12) == b"HTTP/1.1 408"


def test_behind_a_proxy_any_host_is_served_and_none_is_trusted_and_only_named_pages_may_call(web, company):
    url, intranet = "https://refdesk.acme.example", "https://intranet.acme.example"
    web.configure(api={"url": f"{url}:443/", "origins": intranet})
    forged = {"Host": "other.example", "X-Forwarded-Host": "other.example"}
    with replica(company) as proxied:

        def get(**headers):
            return proxied.http.get("/v1/documents/wiki/1", headers=proxied.headers(ANN) | headers)

        assert [get(**forged).is_success, get(Origin=url).is_success] == [True, True]
        assert get(Origin=intranet).headers["Access-Control-Allow-Origin"] == intranet
        for origin in ("https://other.example", "null", f"{intranet}.other.example"):
            assert refusal(get(Origin=origin)) == (403, "foreign_origin")
            refused = proxied.http.post("/mcp", json={}, headers=proxied.headers(ANN) | {"Origin": origin})
            assert refusal(refused) == (403, "foreign_origin")
        asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
        replies = [proxied.http.options("/mcp", headers=asking | {"Origin": each}) for each in (intranet, "null")]
        assert [reply.is_success for reply in replies] == [True, False]
        metadata = "/.well-known/oauth-protected-resource/mcp"
        challenge = proxied.http.post("/mcp", headers=forged).headers["WWW-Authenticate"]
        assert challenge == f'Bearer resource_metadata="{url}{metadata}"'
        assert proxied.http.get(metadata, headers=forged).json()["resource"] == f"{url}/mcp"


def test_fifty_clients_at_once_are_each_answered_or_told_to_retry(web, monkeypatch):
    go = threading.Event()
    monkeypatch.setattr(Pipeline, "search", lambda *_: go.wait(60) and [])
    web.headers(ANN)
    with ThreadPoolExecutor(50) as pool:
        calls = [pool.submit(web.post, ANN, "search", text="lunch") for _ in range(50)]
        refused = [call.result() for call in islice(as_completed(calls), 10)]
        assert web.http.get("/").is_success
        go.set()
    assert {(*refusal(reply), reply.headers["Retry-After"]) for reply in refused} == {(503, "busy", "5")}
    statuses = [call.result().status_code for call in calls]
    assert (set(statuses), statuses.count(200) >= 8, web.calls.queue.occupied) == ({200, 503}, True, 0)


def test_whoever_waits_too_long_is_told_to_retry_and_a_flood_is_not_audited(company, monkeypatch):
    go = threading.Event()
    monkeypatch.setattr(Pipeline, "search", lambda *_: go.wait(60) and [])
    with replica(company, queue=Lane(threads=1, places=5, timeout=0.05)) as web, ThreadPoolExecutor(1) as pool:
        first = pool.submit(web.post, ANN, "search", text="lunch")
        wait_for(lambda: web.calls.queue.occupied)
        assert refusal(web.post(ANN, "search", text="lunch")) == (503, "busy")
        assert web.document(ANN, "wiki", 1).is_success
        go.set()
        assert [first.result().is_success, web.post(ANN, "search", text="lunch").is_success] == [True, True]
        monkeypatch.setattr(guard, "REQUESTS_PER_MINUTE", 0)
        assert refusal(web.document(ANN, "wiki", 1)) == (429, "too_many_requests")
    assert len(company.database.run("SELECT true FROM audit WHERE action = 'fetch'")) == 1


def test_while_the_database_is_down_the_answer_is_503_and_then_it_recovers(company, servers):
    name = company.database.name
    with replica(company, timeout=0.5) as web:
        wait_for(lambda: web.document(ANN, "wiki", 1).is_success)
        servers.as_superuser(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        servers.as_superuser(f"SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = '{name}'")
        for reply in (web.document(ANN, "wiki", 1), web.http.post("/mcp", json={}, headers=web.headers(ANN))):
            assert (refusal(reply), reply.headers["Retry-After"]) == ((503, "unavailable"), "5")
        assert web.http.get("/openapi.json").is_success
        servers.as_superuser(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        wait_for(lambda: web.document(ANN, "wiki", 1).is_success)


def test_port_that_is_taken_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(RefdeskError, match=r"in use\. Check api"):
        serving(None, *taken.getsockname()).__enter__()
