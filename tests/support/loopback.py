"""What the fakes of Slack and Teams share: a server on loopback, and a record of who was shown what."""

import json
import threading
import urllib.error
import urllib.parse
import urllib.request
from contextlib import suppress
from dataclasses import dataclass, field, replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.limits import Limits


@dataclass
class Shown:
    """One post. `place` is a channel, or the name of the only person who sees it."""

    place: str
    text: str
    body: dict
    thread: str | None = None
    id: str = ""
    passing: bool = False
    links: list = field(default_factory=list)

    @property
    def everything(self):
        return json.dumps(self.body, ensure_ascii=False)


@dataclass
class Room:
    kind: str
    """public, private, group or shared."""
    members: list


class FakePlatform:
    """People go by short names. Each is a member, a guest or an outsider."""

    def __init__(self):
        self.people, self.rooms, self.shown, self.calls, self.signs = {}, {}, [], [], []
        self.failing = {}
        """From a kind of call to the statuses with which the next such calls fail."""
        self.unreachable = set()
        self.said, self.files, self.downloads = [], {}, []
        """What people wrote in channels; each file's bytes, or the address it redirects to; and who got which token."""
        self.limits = Limits()
        self.page = 7
        """The most entries on a page. Pages may be shorter than asked for, and short ones make small tests page."""
        self.clock = 0
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _handler_for(self))
        self.address = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def add_person(self, name, email, standing="member", **fields):
        self.people[name] = {"email": email, "standing": standing, "fields": fields}

    def add_room(self, name, kind, *members):
        self.rooms[name] = Room(kind, list(members))

    def posts_in(self, place):
        return [shown for shown in self.shown if shown.place == place]

    def texts_in(self, place):
        return [shown.text for shown in self.posts_in(place)]

    def sees(self, name, shown):
        if not (room := self.rooms.get(shown.place)):
            return shown.place == name
        return name in room.members or (room.kind == "public" and self.people[name]["standing"] == "member")

    def copy_for(self, name, shown):
        """A post as if it had been sent to someone else, who could then click its buttons."""
        return replace(shown, place=name, thread=None, body=shown.body | {"channel": None})

    def fields(self, shown):
        """From the name of each box in a form to what it holds."""
        return {name: value for name, value, _ in self.boxes(shown)}

    def errors(self, shown):
        return {name: error for name, _, error in self.boxes(shown) if error}

    def is_form(self, shown):
        return bool(self.fields(shown))

    def headers(self):
        return {"Content-Type": "application/json; charset=utf-8", "Retry-After": "0"}

    def file_at(self, name, token):
        self.downloads.append((name, token))
        if isinstance(content := self.files[name], str):
            return 302, b"", {"Location": content}
        return 200, content, {"Content-Type": "application/octet-stream"}

    def tick(self):
        self.clock += 1
        return self.clock

    def failure_of(self, kind):
        self.calls.append(kind)
        return self.failing[kind].pop(0) if self.failing.get(kind) else None


def table_lines(rows):
    """A table's cells as a quotation writes them, so that a test can compare what was shown with what was meant."""
    headers, *rows = rows
    cells = ([f"{name}: {cell}" for name, cell in zip(headers, row, strict=True) if cell.strip()] for row in rows)
    return [" | ".join(row) for row in cells]


def _handler_for(platform):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            path, _, query = self.path.partition("?")
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            is_json = "json" in self.headers.get("Content-Type", "") and body
            arguments = json.loads(body) if is_json else dict(urllib.parse.parse_qsl(body or query))
            token = self.headers.get("Authorization", "").removeprefix("Bearer ")
            status, result, *more = platform.serve(self.command, path, token, arguments)
            self.send_response(status)
            for name, value in (platform.headers() | dict(*more)).items():
                self.send_header(name, value)
            self.end_headers()
            # The bot hangs up on a file that is too large.
            with suppress(ConnectionError):
                self.wfile.write(result if isinstance(result, bytes) else json.dumps(result).encode())

        do_GET = do_POST

        def log_message(self, *_):
            pass

    return Handler


def post(url, body, headers):
    return _send(urllib.request.Request(url, body.encode(), headers))


def get(port, path):
    """The status is None while nothing listens."""
    try:
        return _send(f"http://127.0.0.1:{port}{path}")
    except OSError:
        return None, ""


def _send(request):
    try:
        with urllib.request.urlopen(request, timeout=30) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        with error:
            return error.code, error.read().decode()
