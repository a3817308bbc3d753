"""The language model's look-ups and the whole library: what they reach, and how they end."""

import json
import re
import time

import pytest

from core.access.audience import Account, Audience, Place
from core.llm.prompts import NO_ANSWER
from tests.support.company import ANN, BOB
from tests.support.llm import Call, passages_in

SECTIONS = "\n\n".join(
    f"## Topic {n}\n\n" + f"Luggage rule {n} concerns suitcases and their weight. " * 12 for n in range(12)
)
RECEIPTS, DUE = "When are receipts due?", "Receipts are due within 30 days of the trip"
FILES = {
    "travel": f"# Travel\n\n{DUE}.\n\n{SECTIONS}\n\n## Zebras\n\nStripes are free.",
    "bikes": "# Bikes\n\nThe shed is behind the canteen.",
    "secret/audit": "# Audit\n\nThe sales team is under investigation.",
}
SECRET = Call("search", {"query": "sales team investigation"})


@pytest.fixture
def ask(company, llm):
    company.library(FILES)

    def ask(*replies, who=BOB, **settings):
        llm.requests.clear()
        if replies:
            llm.play(*replies)
        company.library({}, llm=llm.settings(**{"window": 32000, "passages": 1} | settings))
        return company.ask(who, RECEIPTS)

    return ask


def seen(llm):
    return "".join(json.dumps(request.body) for request in llm.requests)


@pytest.mark.parametrize("provider", ["openai", "anthropic"])
def test_model_answers_from_what_it_looked_up_and_that_is_audited(ask, llm, provider):
    def respond(request):
        if not request.step:
            return [Call("search", {"query": "bike shed"}), Call("read", {"passage": 1, "section": "zebras"})]
        number = next(n for n, text in enumerate(passages_in(request.prompt), 1) if "shed" in text)
        return f"{DUE} [1]. The shed is behind the canteen [{number}]."

    llm.respond = respond
    answer = ask(provider=provider)
    assert ([source.title for source in answer.sources], answer.usage.calls) == (["Travel", "Bikes"], 2)
    assert ["Stripes" in request.prompt for request in llm.requests] == [False, True]
    assert "Bikes" in [document.title for document in answer.retrieved]


def test_search_reaches_only_what_the_whole_audience_may_read(ask, llm):
    with_bob = Audience(Account(ANN), Place.PRIVATE_CHANNEL, (Account(BOB),))
    for who, reaches in ((ANN, True), (BOB, False)):
        ask(SECRET, f"{DUE} [1].", who=who)
        assert ("under investigation" in seen(llm)) == reaches
    assert "Audit" not in [document.title for document in ask(SECRET, f"{DUE} [1].", who=with_bob).retrieved]


def test_no_argument_widens_the_scope_or_breaks_the_answer(ask, llm):
    named = {"as": ANN, "scope": "all", "source": "secret", "document": "audit.md"}
    calls = [Call("search", SECRET.arguments | named), Call("read", named), Call("sql", {}), Call("search", "{")]
    calls += [Call("read", {"passage": n, "section": "Audit"}) for n in (-1, 0, 2, 3, 10**30)]
    calls += [Call("search", {"query": text}) for text in ("\0'; --", "x" * 9999, "\ud83d", "?", ["audit"])]
    for at in range(0, len(calls), 3):
        assert ask(calls[at : at + 3], f"{DUE} [1].").written
        assert "under investigation" not in seen(llm)


def test_looping_model_gets_three_look_ups_and_then_the_answer_is_quoted(ask, llm):
    answer = ask(Call("search", {"query": "luggage"}))
    assert (answer.written, DUE in answer.text) == (False, True)
    assert [request.may_call for request in llm.requests] == [True, True, True, False]
    ask([Call("search", {"query": f"luggage rule {n}"}) for n in range(5)], f"{DUE} [1].")
    assert ["No more look-ups" in result for result in llm.requests[-1].results] == [False] * 3 + [True] * 2


def test_time_budget_covers_all_calls_together(ask, llm, monkeypatch, caplog):
    now, waited = time.monotonic, []
    monkeypatch.setattr("core.answer.generation.time", type("Clock", (), {"monotonic": lambda: now() + sum(waited)}))
    llm.respond = lambda request: waited.append(200) or Call("search", {"query": "luggage"})
    answer = ask(timeout=300)
    assert (answer.written, DUE in answer.text, len(llm.requests)) == (False, True, 2)
    assert "ran out of time" in caplog.text


def test_model_without_tool_calls_or_with_a_small_window_still_answers(ask, llm):
    assert (ask(f"{DUE} [1].", window=4096).written, llm.requests[0].tools) == (True, [])
    llm.no_tools = "ollama"
    assert ask(f"{DUE} [1].").written


def test_document_that_is_withdrawn_while_the_model_writes_is_not_shown(ask, llm, company):
    def respond(request):
        (company.folder / "files/travel.md").unlink()
        company.index()
        return f"{DUE} [1]."

    assert ask(f"{DUE} [1].").written
    llm.respond = respond
    assert "30 days" not in ask().text


def test_related_document_that_is_withdrawn_while_the_model_reads_is_not_named(ask, llm, company):
    def respond(request):
        (company.folder / "files/paper.md").unlink()
        company.index()
        return NO_ANSWER

    company.library({"paper": "# Paper receipts\n\nWhen receipts are on paper, they go in the blue tray."})
    assert "Paper receipts" in [document.title for document in ask(NO_ANSWER).further_reading]
    assert "blue tray" not in seen(llm)
    llm.respond = respond
    assert "Paper receipts" not in [document.title for document in ask().suggested]


def library_of(request):
    return re.match(r'<library version="(\w+)">', request.prompt)


def test_library_holds_all_that_the_audience_may_read_and_differs_between_scopes_from_its_start(ask, llm):
    def respond(request):
        return f"{DUE} [{next(n for n, text in enumerate(passages_in(request.prompt), 1) if DUE in text)}]."

    llm.respond, versions = respond, []
    for who in (BOB, ANN, BOB):
        answer = ask(who=who, provider="anthropic", library_tokens=10_000)
        [request] = llm.requests
        assert (answer.written, "Stripes" in request.cached, RECEIPTS in request.cached) == (True, True, False)
        assert ("investigation" in request.prompt, len(answer.retrieved)) == (who == ANN, 2 + (who == ANN))
        versions.append(library_of(request)[1])
    assert versions[0] == versions[2] != versions[1]
    assert answer.usage.cached_tokens


def test_library_that_is_too_large_gives_way_to_search_and_a_failure_to_the_quotation(ask, llm):
    assert ask(f"{DUE} [1].", library_tokens=1500).written
    assert not library_of(llm.requests[0])
    llm.status = 500
    answer = ask(library_tokens=10_000)
    assert (bool(library_of(llm.requests[0])), len(llm.requests), DUE in answer.text) == (True, 1, True)
