"""Every rule of chat holds for the API and for MCP."""

import json
import logging
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from itertools import count

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from prometheus_client import REGISTRY

from core.audit.fetches import fetches
from core.audit.usage import start_of
from core.questions.pipeline import Pipeline
from tests.bot.conftest import Chat
from tests.support.company import ANN, BOB, CY, DEE, GUEST, WIKI
from tests.support.export import Export
from tests.support.slack import FakeSlack
from tests.support.systems import acme, system_called
from tests.support.web import refusal, replica, tool_error

BONUS = "What is the sales bonus?"
PEOPLE = {"ann": ANN, "bob": BOB, "cy": CY, "gil": GUEST}
FACTS = {
    1: ("Canteen", "When is lunch served?", "Lunch is served at noon."),
    2: ("Bonus plan", BONUS, "The sales bonus is 9 percent."),
    3: ("Project Owl", "When does Project Owl launch?", "Project Owl launches on 4 May."),
}


def every_way(web, who):
    """Return the replies of the API's three reading routes, and the results of the three tools."""
    replies = [web.post(who, "ask", text=BONUS), web.post(who, "search", text=BONUS), web.document(who, "wiki", 2)]
    results = [web.tool(who, "ask", question=BONUS), web.tool(who, "search", query=BONUS)]
    return replies, [*results, web.tool(who, "fetch", id="wiki:2")]


def assert_declined(web, status, code):
    replies, results = every_way(web, ANN)
    replies.append(web.post(ANN, "feedback", id=1, helpful=True))
    assert {refusal(reply) for reply in replies} == {(status, code)}
    assert set(map(tool_error, results)) == {replies[0].json()["error"]}
    return replies[0]


def mentions(web, who, text):
    replies, results = every_way(web, who)
    return [text in str(each) for each in [*(reply.json() for reply in replies), *results]]


def test_block_pause_pilot_suspension_and_hide_apply_to_a_token_made_before(web, refdesk, company):
    assert mentions(web, ANN, "9 percent") == [True] * 6
    refdesk("block", ANN)
    assert CY in assert_declined(web, 403, "blocked").json()["error"]
    refdesk("block", "--undo", ANN)
    refdesk("pause")
    assert assert_declined(web, 503, "paused").headers["Retry-After"] == "60"
    refdesk("pause", "--undo")
    web.configure(chat={"pilot": [BOB]})
    assert_declined(web, 403, "not_in_pilot")
    web.configure(chat={"pilot": [ANN]})
    assert web.document(ANN, "wiki", 2).is_success
    refdesk("hide", "wiki:2")
    assert mentions(web, ANN, "Bonus plan") == [False] * 6
    Export().user("ann", ANN, active=False).space("DOC", "anonymous").page(1, "Canteen").save(
        company.folder / "wiki.zip"
    )
    company.index(allow_shrink=True)
    assert_declined(web, 403, "suspended")


def test_check_access_withholds_what_has_narrowed_since_the_sync(web, company):
    world = acme()
    with closing(system_called("drive:Live")(company)) as system:
        system.publish(world)
        company.configure(s=system.source | {"check_access": True, "check_timeout": 20})
        company.index("s")
        [id] = [each.id for each in company.documents(DEE) if each.title.startswith("Minutes")]

        def seen():
            replies = [web.document(DEE, "s", id), web.post(DEE, "search", text="board merger", limit=2)]
            replies.append(web.post(DEE, "ask", text=asked))
            results = [web.tool(DEE, "fetch", id=f"s:{id}"), web.tool(DEE, "search", query=asked)]
            results.append(web.tool(DEE, "ask", question=asked))
            return ["merger" in str(each) for each in (*(reply.json() for reply in replies), *results)]

        asked = "What did the board discuss in the minutes about the merger?"
        assert seen() == [True] * 6
        world.places["upstairs"] = ("ann",)
        system.publish(world)
        assert seen() == [False] * 6
        [next_best] = web.post(DEE, "search", text=f"{asked} Lunch", limit=1).json()["passages"]
        assert "Lunch" in next_best["text"]
        assert [web.document(DEE, "s", id).status_code for _ in range(3)] == [404, 404, 429]


def test_questions_and_searches_share_a_persons_limit_over_tokens_and_both_ways(web):
    web.configure(chat={"questions_per_minute": 3, "question_length": 30})
    assert refusal(web.post(ANN, "ask", text="x" * 31)) == (422, "invalid")
    assert web.post(ANN, "ask", text=BONUS).is_success
    assert web.post(web.new_token(ANN), "search", text="thanks").is_success
    assert not tool_error(web.tool(ANN, "search", query=BONUS))
    over = web.post(ANN, "search", text=BONUS)
    assert (refusal(over), over.headers["Retry-After"]) == ((429, "too_many_questions"), "60")
    assert "Try again in 60 s" in tool_error(web.tool(ANN, "ask", question=BONUS))
    assert [web.document(ANN, "wiki", 1).is_success, web.post(BOB, "search", text=BONUS).is_success] == [True, True]


def test_hourly_cap_holds_over_replicas_tells_nothing_and_shows_in_the_report(web, company, refdesk):
    web.add_files({f"{number}.md": f"This is file {number}." for number in range(12)})
    web.configure(api={"documents_per_hour": 4})
    assert {web.document(BOB, "wiki", id).status_code for id in (2, 6, 7, 8, 9)} == {404}
    with replica(company) as other, ThreadPoolExecutor(12) as pool:
        other.headers(BOB)
        replies = list(pool.map(lambda n: (web, other)[n % 2].document(BOB, "files", f"{n}.md"), range(12)))
    assert sorted(reply.status_code for reply in replies) == [200] * 4 + [429] * 8
    taken = next(reply for reply in replies if reply.is_success).json()["id"]
    assert web.document(BOB, "files", taken).is_success
    readable, forbidden, missing = (web.document(BOB, "wiki", id) for id in (1, 2, 99))
    assert refusal(readable) == refusal(forbidden) == refusal(missing) == (429, "too_many_documents")
    assert 3000 < int(readable.headers["Retry-After"]) <= 3600
    assert "4 whole documents an hour" in tool_error(web.tool(BOB, "fetch", id="wiki:1"))
    assert web.document(ANN, "wiki", 1).is_success

    file = company.folder / "report.html"
    assert refdesk("report", "-o", str(file)).code == 0
    section = " ".join(re.sub("<[^>]*>", " ", file.read_text().partition('id="fetches">')[2]).split())
    assert ("2 people searched or took" in section, ANN in section) == (True, False)
    assert re.search(rf"{BOB} 4 [2-4] 12 ", section)
    company.database.run("UPDATE taken_document SET taken = taken - interval '1 hour'")
    assert web.document(BOB, "wiki", 1).is_success


def test_report_names_whoever_takes_much_by_searching(web, company):
    web.add_files({f"{number}.md": f"This is file {number}." for number in range(12)})
    for who in (ANN, BOB, BOB):
        assert len(web.post(who, "search", text="file").json()["passages"]) == 10
    use = fetches(company.database, start_of(1), cap=2)
    assert (use.people, [(each.person, each.results) for each in use.heavy]) == (2, [(BOB, 20)])


def test_calls_are_audited_counted_and_erased_and_no_token_or_text_is_logged(web, refdesk, caplog, monkeypatch):
    def counted(**labels):
        return REGISTRY.get_sample_value("refdesk_api_calls_total", labels) or 0

    caplog.set_level(logging.DEBUG, "bot")
    caplog.set_level(logging.INFO, "uvicorn.error")
    token, before = web.new_token(ANN), counted(via="mcp", operation="fetch", outcome="ok")
    web.post(token, "ask", text=f"{BONUS} {token}")
    web.tool(token, "fetch", id="wiki:2")
    web.document(BOB, "wiki", 2)
    with monkeypatch.context() as patch:
        patch.setattr(Pipeline, "search", lambda *_: int("9 percent"))
        failed = web.post(token, "search", text=BONUS)
    assert (refusal(failed), "percent" in failed.text) == ((500, "failed"), False)

    def entries():
        every = map(json.loads, refdesk("audit").out.splitlines())
        return [entry for entry in every if entry["via"] != "command line"]

    def summary(entry):
        shown = [each["title"] for each in entry["shown"]]
        return *(entry[key] for key in ("via", "action", "outcome", "person", "conversation", "text")), shown

    assert list(map(summary, entries())) == [
        ("api", "ask", "answered", ANN, "token 1", f"{BONUS} (a token)", ["Bonus plan"]),
        ("mcp", "fetch", "done", ANN, "token 1", None, ["Bonus plan"]),
        ("api", "fetch", "not found", BOB, "token 2", None, []),
        ("api", "search", "failed", ANN, "token 1", BONUS, []),
    ]
    assert counted(via="mcp", operation="fetch", outcome="ok") == before + 1
    assert "(mcp, fetch): ok after" in caplog.text
    assert not [word for word in (token, "bonus", "percent", ANN, "wiki") if word in caplog.text.lower()]

    assert "Revoked 1 personal token." in refdesk("erase", ANN).out
    assert [entry["person"] for entry in entries()] == [BOB]
    assert [web.document(who, "wiki", 1).status_code for who in (token, BOB)] == [401, 200]
    kept = (
        "SELECT asker FROM question UNION SELECT person FROM taken_document UNION SELECT sender FROM admitted_question"
    )
    assert web.company.database.run(kept) == [(BOB,)]


def test_api_mcp_and_a_direct_message_give_one_person_the_same_documents(web, company, refdesk):
    names, years = st.sampled_from(list(PEOPLE)), count(2030)
    restrictions = st.none() | st.sets(names | st.just("group:sales"), min_size=1)
    outcomes = set()

    @settings(max_examples=10, suppress_health_check=list(HealthCheck))
    @given(
        views=st.tuples(*[restrictions] * len(FACTS)),
        sales=st.sets(names),
        hidden=st.none() | st.sampled_from(list(FACTS)),
        name=names,
        asked=st.sampled_from(list(FACTS)),
    )
    def check(views, sales, hidden, name, asked):
        export = Export().staff("ann", "bob", "cy").user("gil", GUEST).group("sales", *sorted(sales))
        export.produced = f"{next(years)}-01-01 00:00:00"
        export.space("DOC", "anonymous", "gil")
        for (id, (title, _, text)), view in zip(FACTS.items(), views, strict=True):
            export.page(id, title, text, view=view and sorted(view))
        export.save(company.folder / "wiki.zip")
        assert company.sync(allow_shrink=True, allow_older=True).error is None
        if hidden:
            refdesk("hide", f"wiki:{hidden}")
        held, who = {name, "group:sales" if name in sales else name}, PEOPLE[name]
        expected = {id for id, view in zip(FACTS, views, strict=True) if id != hidden and (not view or view & held)}

        assert {id for id in FACTS if web.document(who, "wiki", id).is_success} == expected
        assert {id for id in FACTS if not tool_error(web.tool(who, "fetch", id=f"wiki:{id}"))} == expected
        question = FACTS[asked][1]
        passages = web.post(who, "search", text=question).json()["passages"]
        results = web.tool(who, "search", query=question)["structuredContent"]["results"]
        assert [f"wiki:{each['document']['id']}" for each in passages] == [each["id"] for each in results]
        assert {int(each["document"]["id"]) for each in passages} == expected

        chat.change_subject()
        [post] = chat.do("direct", name, question)
        over_api = web.post(who, "ask", text=question).json()
        over_mcp = web.tool(who, "ask", question=question)["structuredContent"]
        assert over_api["answer"] == over_mcp["answer"]
        for answer in (over_api, over_mcp):
            assert {each["url"] for each in answer["sources"] + answer["related"]} == set(post.links)
        cited = f"{WIKI['url']}/pages/viewpage.action?pageId={asked}" in post.links
        assert cited == over_api["answered"] == (asked in expected)
        outcomes.add(cited)
        if hidden:
            refdesk("hide", "--undo", f"wiki:{hidden}")

    with closing(FakeSlack()) as slack:
        for name, address in PEOPLE.items():
            slack.add_person(name, address, "guest" if address == GUEST else "member")
        chat = Chat(company, slack)
        check()
    assert outcomes == {True, False}
