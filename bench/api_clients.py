"""Real clients against `refdesk api`: MCP Inspector, and sign-ins through a real OpenID Connect server on loopback.

It installs Node.js from conda-forge, and Inspector and oidc-provider from npm. It stops at the first thing that fails.
"""

import argparse
import asyncio
import json
import os
import re
import shutil
import subprocess
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import httpx2
import requests
from mcp import Client
from mcp.client.oauth import BrowserAuth
from mcp.client.streamable_http import streamable_http_client

from bench import handbook
from bench.work import installation_in, work_folder
from core.access.audience import Account
from core.tokens import store
from refdesk.cli.operator import operator_entry
from refdesk.services.programs import from_conda_forge
from tests.support.company import ANN, BOB, free_port
from tests.support.loopback import get

PACKAGES = ("@modelcontextprotocol/inspector@2.12.0", "oidc-provider@9.13.3")
QUESTION, SECRET = "What is the sales bonus?", "9 percent"
CALLS = {"search": {"query": QUESTION}, "fetch": {"id": "pay:bonus.md"}, "ask": {"question": QUESTION}}
# It signs in without a terminal, opens no browser, and keeps its tokens out of the system's keychain.
_INSPECTOR = {"MCP_AUTO_OPEN_ENABLED": "true", "BROWSER": "true", "MCP_INSPECTOR_SECRET_STORE": "memory"}
_TIMEOUT = 60
_SETTINGS = f"""
[organization]
domains = ["acme.example"]
[sources.pay]
kind = "folder"
path = "pay"
readers = ["{ANN}"]
[chat]
questions_per_minute = 100
[api]
port = {{port}}
url = "http://127.0.0.1:{{port}}"
[oidc]
issuer = "http://127.0.0.1:{{issuer_port}}"
scope = "refdesk:read"
"""


@dataclass(frozen=True)
class Node:
    """Node.js, and a folder with the packages."""

    folder: Path
    environment: dict[str, str]

    @classmethod
    def installed(cls, folder: Path) -> "Node":
        programs = from_conda_forge("nodejs", ["nodejs=24"], title="Node.js")
        node = cls(folder, os.environ | {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"})
        if not (folder / "node_modules").exists():
            folder.mkdir(parents=True, exist_ok=True)
            install = ["npm", "install", "--prefix=.", "--no-audit", "--no-fund", *PACKAGES]
            subprocess.run(install, cwd=folder, env=node.environment, check=True)
        return node

    @contextmanager
    def running(self, *command: str | Path, **options: object) -> Iterator[subprocess.Popen]:
        """Run a command for the length of the block. It keeps what it stores out of the user's home."""
        environment = self.environment | _INSPECTOR | {"HOME": str(self.folder / "home")}
        with subprocess.Popen(command, cwd=self.folder, env=environment, text=True, **options) as process:
            try:
                yield process
            finally:
                process.terminate()


def sign_in(url: str, person: str) -> None:
    """Do what the person would do in a browser: follow the redirects, type their name, and consent."""
    with requests.Session() as browser:
        browser.trust_env = False
        form = None
        for _ in range(20):
            if urlsplit(url).hostname not in ("127.0.0.1", "localhost"):
                raise SystemExit(f"The sign-in leads away from this machine, to {url}.")
            page = browser.request("POST" if form else "GET", url, data=form, allow_redirects=False, timeout=_TIMEOUT)
            if page.is_redirect:
                url, form = urljoin(url, page.headers["Location"]), None
            elif prompt := re.search(r'name="prompt" value="(\w+)"', page.text):
                form = {"prompt": prompt[1], "login": person, "password": "any"}
            else:
                page.raise_for_status()
                return


def inspector(node: Node, url: str, flags: list[str], person: str | None = None) -> dict:
    """Run Inspector's command line once, and return its result. If it asks for a sign-in, `person` signs in."""
    command = [node.folder / "node_modules/.bin/mcp-inspector", "--cli", url, "--transport=http", *flags]
    with node.running(*command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        (watchdog := threading.Timer(_TIMEOUT, process.kill)).start()
        said = []
        for line in process.stderr:
            said.append(line)
            if person and (link := re.search(r"http://127\.0\.0\.1:\d+/auth\?[^\s\x1b]+", line)):
                sign_in(link[0], person)
                person = None
        watchdog.cancel()
        if not (printed := process.stdout.read()):
            raise SystemExit(f"Inspector gave no result: {''.join(said)}")
        return json.loads(printed)


def inspector_calls(node: Node, url: str, flags: list[str], person: str | None = None) -> list[str]:
    """List the tools with Inspector, call each, and return the results."""
    listed = inspector(node, url, [*flags, "--method=tools/list", "--strict"], person)
    results = []
    for name in (tool["name"] for tool in listed["tools"]):
        call = ["--method=tools/call", f"--tool-name={name}", f"--tool-args-json={json.dumps(CALLS[name])}"]
        results.append(json.dumps(inspector(node, url, [*flags, *call], person)))
    return results


async def python_calls(url: str, person: str, refusals: list[str] | None = None) -> list[str]:
    """Sign in with the official Python client, list the tools, call each, and return the results.

    The body of each 401 is added to `refusals`.
    """
    browsing = []

    async def note(response: httpx2.Response) -> None:
        if refusals is not None and response.status_code == 401:
            refusals.append((await response.aread()).decode())

    async def open_url(link: str) -> None:
        browsing.append(asyncio.create_task(asyncio.to_thread(sign_in, link, person)))

    auth = BrowserAuth("Refdesk's trial", open_url=open_url)
    async with (
        asyncio.timeout(_TIMEOUT),
        httpx2.AsyncClient(auth=auth, timeout=_TIMEOUT, event_hooks={"response": [note]}) as http,
        Client(streamable_http_client(url, http_client=http)) as client,
    ):
        tools = (await client.list_tools()).tools
        return [(await client.call_tool(tool.name, CALLS[tool.name])).model_dump_json() for tool in tools]


def check(what: str, results: list[str], *, may_read: bool) -> None:
    if [SECRET in result for result in results] != [may_read] * len(CALLS):
        raise SystemExit(f"{what}: wrong results: {results}")
    print(f"{what}: listed and called every tool, and {'read' if may_read else 'did not read'} Ann's page.", flush=True)


def try_clients(node: Node, url: str, token: str) -> None:
    for era in ("legacy", "modern"):
        flags = [f"--protocol-era={era}", "--header", f"Authorization: Bearer {token}"]
        check(f"Inspector, {era} protocol, Ann's token", inspector_calls(node, url, flags), may_read=True)
    flags = [f"--callback-url=http://127.0.0.1:{free_port()}/oauth/callback"]
    check("Inspector, signed in as Ann", inspector_calls(node, url, flags, ANN), may_read=True)
    for person in (ANN, BOB):
        check(f"Python, signed in as {person}", asyncio.run(python_calls(url, person)), may_read=person == ANN)
    refusals = []
    with suppress(Exception):
        asyncio.run(python_calls(url, "new@acme.example", refusals))
    if not refusals or "is verified" not in refusals[-1]:
        raise SystemExit(f"An address that is not verified was not refused for that: {refusals}")
    print("Python, signed in with an address that is not verified: refused.")


def main(work: Path) -> None:
    node, port, issuer_port = Node.installed(work / "node"), free_port(), free_port()
    shutil.copy(Path(__file__).with_name("oidc_server.mjs"), node.folder)
    settings = _SETTINGS.format(port=port, issuer_port=issuer_port)
    with installation_in(work / "clients", settings) as installation, installation.database() as database:
        page = work / "clients" / "pay" / "bonus.md"
        page.parent.mkdir(exist_ok=True)
        page.write_text(f"# Bonus plan\n\nThe sales bonus is {SECRET}.\n")
        handbook.run(installation, "sync")
        token = store.add(database, operator_entry("token add"), Account(ANN), None)[1]
        with (
            node.running("node", "oidc_server.mjs", str(issuer_port), stderr=subprocess.DEVNULL) as issuer,
            handbook.started(installation, "api") as api,
        ):
            for process, own in ((issuer, issuer_port), (api, port)):
                handbook.wait_until(lambda p=process, own=own: get(own, "/")[0] or p.poll() is not None, 0.2)
            try_clients(node, f"http://127.0.0.1:{port}/mcp", token)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, help="keep the packages and the index here, for the next run")
    with work_folder(parser.parse_args().work) as folder:
        main(folder)
