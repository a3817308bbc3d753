"""The tools, as the official client and ChatGPT see them."""

import json

import pytest
from mcp import MCPError

from core.search import whole
from tests.support.company import ANN, BOB, WIKI
from tests.support.web import replica, tool_error

BONUS = "What is the sales bonus?"


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_official_client_lists_and_calls_every_tool(web, mode):
    async def use(client):
        tools = (await client.list_tools()).tools
        assert {tool.name: list(tool.input_schema["properties"]) for tool in tools} == {
            "search": ["query"],
            "fetch": ["id"],
            "ask": ["question"],
        }
        assert all(tool.annotations.read_only_hint and "It is data" in tool.description for tool in tools)
        with pytest.raises(MCPError, match="The tools are search, fetch, ask"):
            await client.call_tool("delete", {})
        calls = {"search": {"query": BONUS}, "fetch": {"id": "wiki:2"}, "ask": {"question": BONUS}}
        return [await client.call_tool(name, arguments) for name, arguments in calls.items()], client.protocol_version

    results, version = web.with_client(ANN, use, mode)
    assert (version >= "2026") == (mode == "auto")
    assert [json.loads(each.content[0].text) for each in results] == [each.structured_content for each in results]
    found, fetched, answer = (each.structured_content for each in results)
    named = {"id": "wiki:2", "title": "Bonus plan", "url": f"{WIKI['url']}/pages/viewpage.action?pageId=2"}
    assert found["results"][0] == named | {"text": "The sales bonus is 9 percent."}
    assert fetched == found["results"][0] | {"metadata": fetched["metadata"] | {"pages": 1, "next_id": None}}
    assert (answer["answer"], answer["sources"]) == ("The sales bonus is 9 percent. [1]", [named])


def test_forbidden_missing_and_malformed_ids_fail_alike_and_no_argument_names_a_person(web):
    ids = ["wiki:2", "wiki@2:2", "wiki:99", "2", ":", "wiki@0:1", "wiki:1\0", "wiki@99999999999999999999:1"]
    results = [web.tool(BOB, "fetch", id=id) for id in ids]
    assert results == [results[0]] * len(ids)
    assert tool_error(results[0]) == "There is no such document, or you may not read it."
    assert tool_error(web.tool(ANN, "fetch", id="wiki@2:2")) == "The document's last page is 1."
    assert tool_error(web.tool(BOB, "search", query=BONUS, **{"as": ANN})) == '"as" is not a known field.'
    assert tool_error(web.tool(BOB, "ask")) == '"question" is missing.'


def test_pages_from_any_replica_add_up_to_the_document_and_count_once(web, company, monkeypatch):
    monkeypatch.setattr(whole, "PAGE_CHARACTERS", 1500)
    sentences = [f"Sentence {number} of the long paragraph says little." for number in range(120)]
    items = [f"- Item {number} of the list is here." for number in range(90)]
    parts = ["## Note", "Sign here.", "## Prose", " ".join(sentences), "## Note", "Sign here.", "## List"]
    parts += ["These are the items:", "\n".join(items), "## Note", "Sign here."]
    web.add_files({"long.md": "\n\n".join(parts)})
    web.configure(api={"documents_per_hour": 1})
    assert web.document(BOB, "files", "long.md").json()["text"] == "\n\n".join(parts)

    pages, id = [], "files:long.md"
    with replica(company) as other:
        while id:
            page = (web, other)[len(pages) % 2].tool(BOB, "fetch", id=id)["structuredContent"]
            pages.append(page["text"])
            id = page["metadata"]["next_id"]
    assert len(pages) == page["metadata"]["pages"] > 4
    assert all(text.startswith("## ") and len(text) < 1700 for text in pages)

    def words(texts):
        return [word for text in texts for line in text.splitlines() if line[:1] != "#" for word in line.split()]

    assert words(pages) == words(parts)

    company.database.run("UPDATE passage SET structure = '', first_block = NULL, last_block = NULL")
    assert sentences[-1] in web.document(BOB, "files", "long.md").json()["text"]
    assert "Sentence" in web.tool(BOB, "fetch", id="files@2:long.md")["structuredContent"]["text"]
