"""A company in a temporary folder, with a database of its own."""

import json
import os
import socket
import time
import zipfile
from dataclasses import dataclass
from datetime import datetime
from functools import partial

import tomlkit

from core.access.audience import ANY_EMPLOYEE, Account, Audience
from core.documents.document import list_documents
from core.gate.operator import operator_scope
from core.gate.scope import open_scope
from core.oversight.status import status
from core.runs import read_runs, request_runs
from core.search.query import Query, Turn
from core.search.recheck import Recheck
from core.settings.load import load_settings
from ingest.sources.registry import access_now
from ingest.workers.scheduler import ready_work
from ingest.workers.tasks import run_step
from refdesk.commands.questions import reply_to, request_of
from refdesk.runtime.wiring import build_pipeline, chat_service

EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
ANN, BOB, CY, DEE = (f"{name}@acme.example" for name in ("ann", "bob", "cy", "dee"))
GUEST = "gil@partner.example"
WIKI = {"kind": "confluence", "path": "wiki.zip", "url": "https://wiki.acme.example"}
FILES = {"kind": "folder", "path": "files", "readers": ["everyone"]}


@dataclass
class Outcome:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return result


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def audience_of(who):
    if isinstance(who, Audience):
        return who
    return Audience(who if isinstance(who, Account) else Account(who))


class Company:
    def __init__(self, folder, database, servers):
        self.folder = folder
        self.database = database
        self.config = folder / "refdesk.toml"
        self.environment = servers | {"REFDESK_CONFIG": str(self.config)}
        self.configure()

    def configure(
        self, organization=None, models=None, slack=None, chat=None, teams=None, search=None, llm=None, **sources
    ):
        experts = sources.pop("experts", None)
        tables = {
            "organization": {"domains": ["acme.example"]} | (organization or {}),
            "models": {"embedder": EMBEDDER} | (models or {}),
            "slack": slack or {},
            "chat": chat or {},
            "search": search or {},
            "sources": sources,
        } | {name: table for name, table in (("teams", teams), ("llm", llm), ("experts", experts)) if table}
        self.config.write_text(tomlkit.dumps(tables))

    def settings(self):
        return load_settings(self.config, self.environment)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def library(self, files, **tables):
        """Sync Markdown files that everyone reads. A name that starts with "secret/" is for Ann alone.

        A file is its text, or its text and its date.
        """
        for name, content in files.items():
            text, date = (content, "2025-06-01") if isinstance(content, str) else content
            path = self.write(f"{name if name.startswith('secret/') else f'files/{name}'}.md", text)
            os.utime(path, (datetime.fromisoformat(f"{date}T12:00Z").timestamp(),) * 2)
        folders = {"files": FILES, "secret": {"kind": "folder", "path": "secret", "readers": [ANN]}}
        self.configure(**tables, **{name: each for name, each in folders.items() if (self.folder / name).exists()})
        return self.sync()

    def pack(self, name, files):
        path = self.write(name, b"")
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for member, content in files.items():
                archive.writestr(member, content)
        return path

    def unpack(self, folder, files):
        for name, content in files.items():
            self.write(f"{folder}/{name}", content)

    def sync(self, *names, steps=("list", "index", "embed"), by="test", **options):
        """The steps that workers would run, in this process. Gives the run, or all of them if there are several."""
        ids = request_runs(self.database, self.settings().select(list(names)), by=by, **options)
        while work := [task for task in ready_work(self.database, self.settings()) if task[0] in steps]:
            for step, name in work:
                run_step(self.database, self.settings, step, name)
        runs = read_runs(self.database, ids)
        return runs[0] if len(runs) == 1 else runs

    def index(self, *names, **options):
        """A sync that stops short of embedding."""
        return self.sync(*names, steps=("list", "index"), **options)

    def documents(self, who=ANY_EMPLOYEE):
        with open_scope(self.database, self.settings(), audience_of(who)) as scope:
            return list_documents(scope)

    def titles(self, who=ANY_EMPLOYEE):
        return {document.title for document in self.documents(who)}

    def readers(self, *people):
        """For each stored title, which of these people read it, by the part of their address before the @."""
        seen = {who: self.titles(who) for who in people or (ANN, BOB, CY, DEE, GUEST)}
        return {title: " ".join(who.partition("@")[0] for who in seen if title in seen[who]) for title in self.stored()}

    def load(self, **source):
        """Index one source, called "s", and give its status."""
        self.configure(s=source)
        assert self.index().error is None
        return self.status("s")

    def stored(self):
        with self.database.snapshot() as connection:
            return sorted(document.title for document in list_documents(operator_scope(connection)))

    def text(self):
        return "\n".join(row.text for row in self.database.run("SELECT text FROM passage ORDER BY id"))

    def search(self, who, text, limit=10, earlier=()):
        pipeline = build_pipeline(self.database, self.settings())
        return pipeline.search(Query(text, earlier), pipeline.open_index(audience_of(who)), limit)

    def reply(self, who, text, earlier=()):
        """Ask as the command line does."""
        audience, history = audience_of(who), [Turn(role="user", text=each) for each in earlier]
        return reply_to(self.database, self.settings(), audience, request_of("ask", audience.asker, text, history))

    def ask(self, who, text, earlier=()):
        return self.reply(who, text, earlier).open

    def recheck(self):
        return Recheck(self.database, self.settings(), partial(access_now, self.database, self.settings()))

    def service_for(self, settings):
        return chat_service(self.database, self.database, settings)

    def status(self, name):
        return status(self.database, self.settings())[name]
