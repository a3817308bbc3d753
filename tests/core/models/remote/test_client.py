"""What goes to a model server, and what is made of its replies. No model is loaded."""

import math
import time
from dataclasses import replace
from pathlib import Path

import numpy
import pytest
import tomlkit

from core.errors import UsageError
from core.models.remote.breaker import breaker_of, retire_others
from core.models.remote.client import ServerError
from core.models.remote.embedder import TEST_SENTENCE, remote_embedder
from core.models.remote.reranker import raw_scores
from core.models.remote.scale import fit_scale
from core.settings.load import parse_settings
from tests.support.company import wait_for
from tests.support.model_server import DROP, ENVIRONMENT, HANG, KEY, TRICKLE, made_up_vector, sigmoid

SECRET = "The merger closes on Friday."
TEXTS = [f"Passage {'x' * number}" for number in range(70)]


def models_with(environment=ENVIRONMENT, **models):
    text = tomlkit.dumps({"organization": {"domains": ["acme.example"]}, "models": models})
    return parse_settings(text, Path("refdesk.toml"), environment).models


def embedder_at(fake, environment=ENVIRONMENT, **table):
    chosen = models_with(environment, embedding_server={"url": fake.url, "model": "big"} | table)
    embedder = remote_embedder(None, chosen, chosen.embedding_server)
    return replace(embedder, policy=replace(embedder.policy, first_pause=0.001))


def rerank_server(fake, **table):
    return models_with(rerank_server={"url": fake.url, "model": "big"} | table).rerank_server


def unit(texts, dimensions=8):
    vectors = numpy.array([made_up_vector(text)[:dimensions] for text in texts])
    return vectors / numpy.linalg.norm(vectors, axis=1, keepdims=True)


def error_of(call, *arguments):
    """The message of the error that a call raises. The fake's own errors quote the text and the key."""
    with pytest.raises(ServerError) as raised:
        call(*arguments)
    message = str(raised.value)
    assert "merger" not in message
    assert KEY not in message
    return message


def test_vectors_come_back_in_order_at_length_one_from_full_batches(fake):
    assert numpy.allclose(embedder_at(fake, batch=8).embed_passages(TEXTS), unit(TEXTS), atol=1e-6)
    assert sorted(len(request["input"]) for request in fake.requests) == [7] + [8] * 8


def test_prefixes_and_dimensions_are_sent(fake):
    embedder = embedder_at(fake, query_prefix="query: ", document_prefix="passage: ", dimensions=4)
    assert numpy.allclose(embedder.embed_queries(["Who?"]), unit(["query: Who?"], 4), atol=1e-6)
    assert numpy.allclose(embedder.embed_passages(["Ann."]), unit(["passage: Ann."], 4), atol=1e-6)
    assert "returned 8 dimensions, not 16" in error_of(embedder_at(fake, dimensions=16).embed_queries, [SECRET])


def test_the_name_of_the_vectors_changes_whenever_the_stored_ones_would():
    def name(**table):
        return models_with(embedding_server={"url": "http://localhost:1/v1", "model": "big"} | table).vectors_name

    local = models_with().vectors_name
    assert name(model=local) == local
    assert name() == name(url="https://gpu.acme.example", query_prefix="q: ", batch=4, timeout=1)
    variants = [{}, {"model": "other"}, {"dimensions": 4}, {"document_prefix": "p"}, {"model": local, "dimensions": 4}]
    assert len({local, *(name(**each) for each in variants)}) == 6


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"model": "big"}, "models.rerank_server.url: is missing"),
        ({"url": "http://ann:hunter2@gpu/v1", "model": "big"}, "no password"),
        ({"url": "http://gpu/v1", "model": "big", "key": "hunter2"}, 'unknown key "key"'),
        ({"url": "http://gpu/v1", "model": "big", "api": "jina"}, "'cohere' or 'tei'"),
    ],
)
def test_wrong_settings_are_refused_without_repeating_a_secret(table, cause):
    with pytest.raises(UsageError, match=cause) as raised:
        models_with(rerank_server=table)
    assert "hunter2" not in str(raised.value)


def test_the_key_is_only_in_the_environment_and_the_header(fake, tmp_path, monkeypatch):
    embedder = embedder_at(fake, url=f"{fake.url}/embeddings")
    assert len(embedder.embed_queries([SECRET])) == 1
    assert KEY not in f"{embedder!r} {embedder.server.model_dump()}"
    for environment in ({}, {"REFDESK_EMBEDDING_API_KEY": "wrong"}, {"REFDESK_RERANK_API_KEY": KEY}):
        assert "Check REFDESK_EMBEDDING_API_KEY" in error_of(embedder_at(fake, environment).embed_queries, [SECRET])
    broken = embedder_at(fake, {"REFDESK_EMBEDDING_API_KEY": f"{KEY}\nmore"})
    assert "holds a line break" in error_of(broken.embed_queries, [SECRET])
    # The library would put these in place of the key.
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login ann password hunter2")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    assert len(embedder.embed_queries([SECRET])) == 1


@pytest.mark.parametrize(
    "too_long",
    [
        (400, "This model's maximum context length is 512 tokens."),
        (400, "the input length exceeds the context length"),
        (413, "Payload"),
        (422, "Input validation error: `inputs` must have less than 512 tokens. Given: 534"),
        (500, "input (596 tokens) is too large to process. increase the physical batch size"),
    ],
)
def test_only_a_text_that_is_too_long_is_cut(fake, too_long):
    fake.max_characters, fake.too_long = 250, too_long
    fits, long = "a" * 250, "b" * 400
    vectors = embedder_at(fake).embed_passages([fits, long, ""])
    assert numpy.allclose(vectors, unit([fits, long[:200], "-"]), atol=1e-6)


def test_a_batch_over_the_servers_limit_is_split_and_nothing_is_cut(fake):
    fake.max_batch = 10
    assert numpy.allclose(embedder_at(fake).embed_passages(TEXTS), unit(TEXTS), atol=1e-6)


@pytest.mark.parametrize("bad", [math.nan, math.inf, None, 0])
def test_a_vector_that_is_no_direction_is_never_returned(fake, bad):
    fake.embed = lambda text: numpy.array([bad] * 8) if "merger" in text else made_up_vector(text)
    late = f"{'Minutes. ' * 20}{SECRET}"
    assert numpy.allclose(embedder_at(fake).embed_passages([late]), unit([late[:156]]), atol=1e-6)
    assert "NaN or of zeros" in error_of(embedder_at(fake).embed_passages, [SECRET])


def with_entries(change):
    return lambda reply: {"data": change(reply["data"])}


@pytest.mark.parametrize(
    ("tamper", "cause"),
    [
        (with_entries(lambda entries: entries[1:]), "returned 1 results for 2 texts"),
        (with_entries(lambda entries: entries[:1] * 2), 'did not say by "index"'),
        (with_entries(lambda entries: [each | {"index": each["index"] + 1} for each in entries]), '"index"'),
        (with_entries(lambda entries: [each["embedding"] for each in entries]), '"index"'),
        (with_entries(lambda entries: [entries[0] | {"embedding": [1, 2]}, entries[1]]), "of 2 and of 8 dimensions"),
        (with_entries(lambda entries: [each | {"embedding": [[1, 2]] * 3} for each in entries]), "Check its pooling"),
        (with_entries(lambda entries: [each | {"embedding": "AACAPw=="} for each in entries]), "one list of"),
        (with_entries(lambda entries: [each | {"embedding": [1] * 16_001} for each in entries]), "up to 16,000"),
        (lambda reply: reply["data"], "usually ends in /v1"),
        (lambda reply: b"<html>Sign in</html>", "other than JSON"),
    ],
)
def test_a_malformed_reply_is_an_error(fake, tamper, cause):
    fake.tamper = tamper
    assert cause in error_of(embedder_at(fake).embed_passages, [SECRET])


def test_another_model_behind_the_same_name_is_noticed(fake):
    embedder = replace(embedder_at(fake), fingerprint=unit([TEST_SENTENCE])[0])
    fake.embed = lambda text: made_up_vector(text) + 0.05
    assert len(embedder.embed_queries([SECRET])) == 1
    fake.embed = lambda text: made_up_vector(text)[::-1]
    assert "on a test sentence" in error_of(embedder.embed_queries, [SECRET])
    fake.embed = lambda text: made_up_vector(text, 12)
    assert "12 dimensions, not 8" in error_of(embedder.embed_queries, [SECRET])


@pytest.mark.parametrize(
    ("failure", "requests", "cause"),
    [
        ((503, {}), 3, "failed (HTTP 503)"),
        ((429, {"Retry-After": "soon"}), 3, "over its rate limit"),
        ((429, {"Retry-After": "3600"}), 1, "over its rate limit"),
        ((429, {"Retry-After": "Fri, 01 Jan 2100 00:00:00 GMT"}), 1, "over its rate limit"),
        (DROP, 3, "cannot be reached"),
        ((400, {}), 1, "refused the request"),
        ((404, {}), 1, 'no model "big"'),
        ((501, {}), 1, "not started with this API"),
        ((307, {"Location": "/v1/embeddings"}), 1, "which is not followed"),
    ],
)
def test_only_a_failure_that_may_pass_in_time_is_tried_again(fake, failure, requests, cause):
    fake.always = failure
    message = error_of(embedder_at(fake).embed_passages, [SECRET])
    assert message.startswith(f"The server at {fake.url}/embeddings (models.embedding_server)")
    assert (cause in message, len(fake.requests)) == (True, requests)


def test_a_retry_waits_as_long_as_the_server_asks_and_that_uses_up_no_attempt(fake):
    fake.failures, started = [DROP, (429, {"Retry-After": "1"}), (502, {})], time.monotonic()
    assert numpy.allclose(embedder_at(fake, timeout=30).embed_passages([SECRET]), unit([SECRET]), atol=1e-6)
    assert time.monotonic() - started >= 1


@pytest.mark.parametrize("failure", [HANG, TRICKLE])
def test_a_server_that_never_finishes_is_given_up(fake, failure):
    fake.always = failure
    assert "took over 0.2 seconds" in error_of(embedder_at(fake, timeout=0.2).embed_queries, [SECRET])


def test_a_missing_file_of_certificates_counts_as_a_failure_of_the_server(fake, monkeypatch, tmp_path):
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(tmp_path / "absent.pem"))
    embedder = embedder_at(fake, url=fake.url.replace("http:", "https:"))
    assert "REQUESTS_CA_BUNDLE names no" in error_of(embedder.embed_queries, [SECRET])


def test_scores_come_back_in_the_order_of_the_texts_from_both_apis(fake):
    logits = [len(text) / 100 for text in TEXTS]
    assert raw_scores(rerank_server(fake), "Who?", TEXTS) == pytest.approx([*map(sigmoid, logits)])
    assert raw_scores(rerank_server(fake, url=fake.address, api="tei"), "", TEXTS) == pytest.approx(logits)
    fake.requests.clear()
    assert (raw_scores(rerank_server(fake), "Who?", []), fake.requests) == ([], [])


def test_a_long_question_is_cut_with_its_text(fake):
    fake.max_characters = 600
    assert raw_scores(rerank_server(fake), "q" * 1000, ["t" * 400]) == pytest.approx([sigmoid(1)])


@pytest.mark.parametrize(
    ("tamper", "cause"),
    [
        (lambda reply: {"results": reply["results"][:-1]}, "returned 0 results for 1 texts"),
        (lambda reply: {"results": [{"index": 0, "relevance_score": math.nan}]}, "not a number"),
        (lambda reply: {"results": [{"index": 0, "relevance_score": None}]}, "not a number"),
        (lambda reply: {"scores": [1]}, "did not reply as a rerank API does"),
    ],
)
def test_a_missing_score_is_an_error(fake, tamper, cause):
    fake.tamper = tamper
    assert cause in error_of(raw_scores, rerank_server(fake), "Who?", [SECRET])


@pytest.mark.parametrize("served", [float, sigmoid, lambda x: 3 * x + 20, lambda x: sigmoid(x / 4 - 1)])
def test_any_scale_of_logits_or_probabilities_is_taken_back_to_the_local_one(served):
    local = [-11, -10.5, -6, -2, 4, 9]
    scale = fit_scale([*map(served, local)], local)
    assert [scale.convert(served(logit)) for logit in (-8, 0, 7)] == pytest.approx([-8, 0, 7], abs=1e-6)
    assert scale.agreement == pytest.approx(1)


def test_scores_that_are_rounded_to_the_ends_stay_in_range_and_equal_ones_agree_with_nothing():
    scale = fit_scale([0.3, 0.4, 0.7], [-11, -5, 9])
    assert [scale.convert(0), scale.convert(1)] == [-12, 12]
    assert fit_scale([0.5] * 3, [-11, -5, 9]).agreement == 0


def test_after_a_failure_only_checks_reach_the_server_until_it_works_again(fake, caplog):
    embedder = embedder_at(fake)
    breaker = breaker_of(embedder.server)

    def ask():
        return breaker.call(lambda: embedder.embed_queries([SECRET]), check=embedder.take_fingerprint, meanwhile="less")

    assert ask() is not None
    fake.always = 401, {}
    assert ask() is None
    fake.requests.clear()
    wait_for(lambda: ask() is None and len(fake.requests) >= 2)
    assert set(fake.texts) == {TEST_SENTENCE}
    fake.always = None
    wait_for(lambda: ask() is not None)
    down, up = caplog.messages
    assert down.endswith("Check REFDESK_EMBEDDING_API_KEY. Until it works again, less.")
    assert up.endswith("works again.")


def test_a_server_that_leaves_the_settings_is_no_longer_checked(fake):
    first = breaker_of(rerank_server(fake))
    retire_others(rerank_server(fake))
    assert (breaker_of(rerank_server(fake)) is first, first._retired.is_set()) == (True, False)
    second = breaker_of(rerank_server(fake, model="other"))
    assert (first._retired.is_set(), second._retired.is_set()) == (True, False)
    retire_others(None)
    assert second._retired.is_set()
