"""Syncs and answers with the models on a server, and while it is down. The fake runs the local models."""

import json
import logging

import numpy
import pytest

from core.errors import RefdeskError
from core.models.calibration import BUILT_IN, read_weights
from core.models.embedder import LocalEmbedder
from core.models.remote.breaker import breaker_of
from core.models.remote.embedder import TEST_SENTENCE
from core.models.reranker import LocalReranker
from core.models.servers import configured_models, warm_up
from core.settings.schema import ModelSettings
from refdesk.doctor import model_servers
from refdesk.doctor.finding import run_check
from refdesk.evaluation.servers import requiring_servers
from refdesk.monitoring.metrics import model_server_metrics
from tests.support.company import ANN, BOB, EMBEDDER, FILES, wait_for
from tests.support.model_server import DROP, ENVIRONMENT, HANG, KEY, made_up_vector

LOCAL = ModelSettings(embedder=EMBEDDER)
PAGES = {
    "Canteen": "Lunch is served at noon.",
    "Parking": "Visitors park on level two.",
    "secret/Bonus": "The sales bonus is 9 percent.",
}
LUNCH, BONUS, UNKNOWN = "When is lunch served?", "What is the sales bonus?", "How much does lunch cost on Mars?"
# It shares no word with any page, so only vectors can find one.
BY_MEANING = "automobile"


@pytest.fixture
def served(fake, company):
    """Give the table for both servers. The models are the local ones, with longer vectors and another scale."""
    fake.embed = lambda text: 2 * numpy.tile(LocalEmbedder(LOCAL).embed_queries([text])[0], 2)
    fake.score = lambda query, text: LocalReranker(LOCAL).score(query, [text])[0] / 4 + 1
    company.environment |= ENVIRONMENT
    table = {"url": fake.url, "model": "big", "timeout": 30}
    return {"embedding_server": dict(table), "rerank_server": dict(table)}


def first_found(company, question):
    return [passage.document.title for passage in company.search(BOB, question)][:1]


def stored_models(company):
    return {row.model for row in company.database.run("SELECT model FROM embedding")}


def down_servers():
    return {sample.labels["server"] for metric in model_server_metrics() for sample in metric.samples if sample.value}


def test_answers_are_those_of_the_local_models_and_a_question_sends_only_what_its_asker_reads(company, fake, served):
    """A server gives no hidden states, so the local models go without their probes too."""
    company.write("plain.json", read_weights(BUILT_IN).without_probes().as_file())
    company.library(PAGES, models={"calibration": "plain.json"})
    before = [company.ask(ANN, question).confidence for question in (LUNCH, BONUS, UNKNOWN)]
    assert [run.embedded for run in company.library(PAGES, models=served)] == [2, 1]
    assert stored_models(company) == {company.settings().models.vectors_name} != {EMBEDDER}
    assert first_found(company, BY_MEANING) == ["Parking"]

    fake.requests.clear()
    assert not company.ask(BOB, BONUS).answered
    assert not any("9 percent" in text for text in fake.texts)
    assert [company.ask(ANN, each).confidence for each in (LUNCH, BONUS, UNKNOWN)] == pytest.approx(before, abs=0.01)
    assert any("9 percent" in text for text in fake.texts)
    assert down_servers() == set()


def test_during_an_outage_keywords_answer_and_a_sync_stores_text_and_afterwards_all_is_whole(
    company, fake, served, caplog
):
    caplog.set_level(logging.DEBUG)
    company.library(PAGES, models=served)
    fake.always = DROP
    assert "noon" in company.ask(BOB, LUNCH).text
    assert down_servers() == {"models.embedding_server", "models.rerank_server"}

    fake.requests.clear()
    assert [company.ask(who, BONUS).answered for who in (ANN, BOB)] == [True, False]
    assert (company.ask(BOB, UNKNOWN).answered, first_found(company, BY_MEANING)) == (False, [])
    assert not any("bonus" in str(request) for request in fake.requests)

    run, untouched = company.library({"Gym": "The gym opens at six."}, models=served)
    assert "(models.embedding_server) cannot be reached" in run.error
    assert (untouched.error, company.status("files").unembedded) == (None, 1)
    assert "six" in company.ask(BOB, "When does the gym open?").text

    fake.always = None
    wait_for(lambda: not down_servers())
    assert (company.sync("files").embedded, first_found(company, "workout")) == (1, ["Gym"])
    assert "searched by keyword alone" in caplog.text
    assert not any(secret in caplog.text for secret in (KEY, "noon", "lunch", "bonus", "gym"))


def test_a_first_sync_without_the_server_makes_all_text_findable_and_a_hanging_one_is_asked_once(company, fake, served):
    fake.always = 503, {}
    served["rerank_server"]["timeout"] = 0.2
    rooms = {f"Room {number}": f"Room {number} seats {number + 3} people." for number in range(60)}
    assert all("failed (HTTP 503)" in run.error for run in company.library(PAGES | rooms, models=served))
    assert len(company.titles(ANN)) == 63

    fake.always = HANG
    warm_up(company.settings().models)
    assert "noon" in company.ask(BOB, LUNCH).text
    assert not any("unch" in str(request) for request in fake.requests)


def test_a_passage_that_a_firewall_refuses_holds_up_no_other_but_many_fail_the_sync(company, fake, served, caplog):
    passing = fake.reply_to
    fake.reply_to = lambda path, key, body: (403, "Blocked.") if "DROP" in str(body) else passing(path, key, body)
    served.pop("rerank_server")
    runs = company.library(PAGES | {"Archive": "Run DROP TABLE logs weekly."}, models=served)
    assert not any(run.error for run in runs) and "refuses 1 passage" in caplog.text and "DROP" not in caplog.text
    assert (first_found(company, BY_MEANING), first_found(company, "logs")) == (["Parking"], ["Archive"])
    run, _ = company.library({f"Step {number}": f"Run DROP TABLE t{number}." for number in range(9)}, models=served)
    assert "HTTP 403" in run.error


def test_the_local_model_on_a_server_keeps_the_vectors_and_is_checked_against(company, fake, served):
    company.library({"Parking": PAGES["Parking"]})
    same = {"embedding_server": served["embedding_server"] | {"model": EMBEDDER}}
    fake.embed = lambda text: made_up_vector(text, 384)
    assert company.library({}, models=same).error is None
    assert "gives other vectors" in company.library({"Canteen": PAGES["Canteen"]}, models=same).error

    fake.embed = lambda text: LocalEmbedder(LOCAL).embed_passages([text])[0]
    assert (company.sync().embedded, stored_models(company)) == (1, {EMBEDDER})
    assert not any("level two" in text for text in fake.texts)
    fake.requests.clear()
    assert (first_found(company, "midday meal"), fake.requests) == (["Canteen"], [])
    assert company.library({}).embedded == 0


def test_a_swapped_model_spoils_neither_answers_nor_the_index_and_a_new_name_embeds_anew(company, fake, served):
    models = {"embedding_server": served["embedding_server"]}
    company.library({"Parking": PAGES["Parking"]}, models=models)
    fake.embed = lambda text: LocalEmbedder(LOCAL).embed_queries([text])[0]
    assert "level two" in company.ask(BOB, "Where do visitors park?").text
    assert "384 dimensions, not 768" in company.library({"Canteen": PAGES["Canteen"]}, models=models).error

    models["embedding_server"]["model"] = "small"
    company.configure(models=models, files=FILES)
    # The old vectors are of a model that nothing runs any more.
    assert (first_found(company, BY_MEANING), first_found(company, LUNCH)) == ([], ["Canteen"])
    assert (company.sync().embedded, first_found(company, BY_MEANING)) == (2, ["Parking"])
    assert (company.library({}).embedded, stored_models(company)) == (2, {EMBEDDER})


def test_weights_for_the_servers_reranker_are_not_used_for_its_stand_in(company, fake, served):
    built_in = json.loads(BUILT_IN.read_text())
    company.write("ours.json", json.dumps(built_in | {"reranker": "big"}))
    company.configure(models={"rerank_server": served["rerank_server"], "calibration": "ours.json"})
    chosen = company.settings().models
    with requiring_servers(chosen):
        warm_up(chosen)
        assert configured_models(chosen).calibration.weights.reranker == "big"

    fake.always = 500, {}
    with pytest.raises(RefdeskError, match=r"HTTP 500.*Results without it would mislead"), requiring_servers(chosen):
        scores = configured_models(chosen).reranker.score(LUNCH, [PAGES["Canteen"]])
    assert scores == LocalReranker(LOCAL).score(LUNCH, [PAGES["Canteen"]])
    assert configured_models(chosen).calibration.weights.reranker == built_in["reranker"]
    with pytest.raises(RefdeskError, match="HTTP 500"), requiring_servers(chosen):
        pytest.fail("An evaluation began while the server was down.")


def test_a_reranker_that_turns_to_logits_is_measured_again(company, fake, served):
    company.configure(models={"rerank_server": served["rerank_server"]})
    chosen, texts = company.settings().models, [*PAGES.values()]
    reranker, breaker = configured_models(chosen).reranker, breaker_of(chosen.rerank_server)
    expected = pytest.approx(LocalReranker(LOCAL).score(LUNCH, texts), abs=0.01)
    assert (reranker.score(LUNCH, texts), breaker.outages) == (expected, 0)
    fake.activation = float
    assert (reranker.score(LUNCH, texts), breaker.outages) == (expected, 1)
    wait_for(lambda: not breaker.is_down)
    assert (reranker.score(LUNCH, texts), breaker.outages) == (expected, 1)


def test_the_local_reranker_on_a_server_must_score_more_alike_than_another_need(company, fake, served):
    def status_of(model):
        company.configure(models={"rerank_server": served["rerank_server"] | {"model": model}})
        chosen = company.settings().models
        return run_check(lambda: model_servers.rerank_server(chosen, chosen.rerank_server)).status

    assert status_of(LOCAL.reranker) == "ok"
    right = fake.score
    fake.score = lambda query, text: right(query, text) + made_up_vector(query + text)[0] / 3
    assert [status_of(LOCAL.reranker), status_of("big")] == ["failed", "warning"]


def test_doctor_tries_both_servers_with_made_up_texts(company, fake, served, refdesk, monkeypatch):
    for name, key in ENVIRONMENT.items():
        monkeypatch.setenv(name, key)
    company.library(PAGES, models=served)
    fake.requests.clear()
    checks = {check["name"]: check for check in refdesk("doctor", "--json").json["checks"]}
    embedding, rerank = checks["models.embedding_server"], checks["models.rerank_server"]
    assert (embedding["status"], rerank["status"]) == ("ok", "warning")
    assert "768 dimensions" in embedding["message"]
    assert "match the stored ones" in embedding["message"]
    assert "probabilities, and correlate at 1.00" in rerank["message"]
    assert "refdesk calibrate" in rerank["message"]
    assert not any(page in text for page in PAGES.values() for text in fake.texts)

    chosen, right = company.settings().models, fake.embed
    fake.embed = lambda text: right(text) if text == TEST_SENTENCE else made_up_vector(text, 768)
    fake.score = lambda query, text: made_up_vector(query + text)[0]
    embedding = run_check(lambda: model_servers.embedding_server(chosen, chosen.embedding_server, company.database))
    assert (embedding.status, "does not match test questions" in embedding.message) == ("warning", True)
    rerank = run_check(lambda: model_servers.rerank_server(chosen, chosen.rerank_server))
    assert (rerank.status, 'Check that "big" is a reranker' in rerank.message) == ("failed", True)


@pytest.mark.parametrize(
    ("url", "seconds", "warnings"),
    [("https://gpu.acme.example", 1, 0), ("http://localhost:8000", 3, 1), ("http://gpu.acme.example", 1, 1)],
)
def test_doctor_warns_of_a_slow_or_unencrypted_server(url, seconds, warnings):
    server = model_servers.RerankServer.model_validate({"url": url, "model": "big"}, context={"environment": {}})
    assert len(model_servers._warnings(server, seconds)) == warnings
