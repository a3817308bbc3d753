"""The API and MCP on a real server in this process, and clients for them."""

import asyncio
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from urllib.parse import quote

import httpx2
import tomlkit
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from bot.web.calls import Calls
from bot.web.server import address_of, serving
from core.access.audience import Account
from core.tokens import store
from refdesk.cli.operator import operator_entry
from refdesk.runtime.api import application
from refdesk.runtime.wiring import chat_service
from tests.support.company import FILES, free_port


class Web:
    """`who` is a person's address, for whom a token is made once, or else a token."""

    def __init__(self, company, calls, url, http):
        self.company, self.calls, self.url, self.http = company, calls, url, http
        self._tokens = {}

    def configure(self, **tables):
        """Add to the tables that the settings have."""
        settings = tomlkit.parse(self.company.config.read_text()).unwrap()
        changed = {name: settings.get(name, {}) | table for name, table in tables.items()}
        self.company.config.write_text(tomlkit.dumps(settings | changed))

    def add_files(self, files):
        """Index files that everyone reads, in the source "files". They get no vectors."""
        self.company.unpack("files", files)
        self.configure(sources={"files": FILES})
        assert self.company.index("files").error is None

    def new_token(self, person, lifetime=None, **fields):
        return store.add(self.company.database, operator_entry("token add"), Account(person, **fields), lifetime)[1]

    def headers(self, who):
        if "@" in who and who not in self._tokens:
            self._tokens[who] = self.new_token(who)
        return {"Authorization": f"Bearer {self._tokens.get(who, who)}"}

    def post(self, who, route, **body):
        return self.http.post(f"/v1/{route}", json=body, headers=self.headers(who))

    def document(self, who, source, id):
        return self.http.get(f"/v1/documents/{source}/{quote(str(id))}", headers=self.headers(who))

    def tool(self, who, name, **arguments):
        """Call a tool in one request, as a client of the older protocol does after its handshake."""
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
        headers = self.headers(who) | {"Accept": "application/json, text/event-stream"}
        return self.http.post("/mcp", json=call, headers=headers).raise_for_status().json()["result"]

    def with_client(self, who, use, mode="auto"):
        """Run an async function with the official MCP client."""

        async def connect():
            async with (
                httpx2.AsyncClient(headers=self.headers(who), timeout=120, trust_env=False, verify=False) as http,
                Client(streamable_http_client(f"{self.url}/mcp", http_client=http), mode=mode) as client,
            ):
                return await use(client)

        return asyncio.run(connect())


@contextmanager
def replica(company, timeout=10, **options):
    """Serve as one process would, with connections that see text only in a scope."""
    with ExitStack() as stack:
        database = stack.enter_context(closing(company.database.without_text(timeout)))
        calls = Calls(database, partial(chat_service, database, company.database), **options)
        url = address_of("127.0.0.1", port := free_port())
        stack.enter_context(serving(application(calls, company.settings, url), "127.0.0.1", port))
        # There is no TLS here, and loading the certificates is slow.
        http = stack.enter_context(httpx2.Client(base_url=url, timeout=120, trust_env=False, verify=False))
        yield Web(company, calls, url, http)


def refusal(response):
    """Return an error's status and code, once it is known to have the one form."""
    assert set(response.json()) == {"error", "code"}, response.text
    return response.status_code, response.json()["code"]


def tool_error(result):
    """Return what a tool said of its failure, or None if it did not fail."""
    return result["content"][0]["text"] if result.get("isError") else None
