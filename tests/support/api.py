"""What the fakes of the three sources' APIs share: a server on loopback that throttles, fails and keeps count."""

import json
import socket
import threading
import time
import traceback
import urllib.parse
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    method: str
    path: str
    """Not unquoted."""
    query: dict
    """From each name to the list of its values."""
    headers: dict
    body: bytes

    def one(self, name, default=None):
        return self.query.get(name, [default])[0]


@dataclass
class Response:
    body: object = None
    """Bytes, or anything that is sent as JSON."""
    status: int = 200
    headers: dict = field(default_factory=dict)
    cut: bool = False
    """The connection closes halfway through the body."""


class FakeApi:
    """A subclass gives `serve`. What the vendor would not accept from a client, it reports with `reject`."""

    def __init__(self):
        self.calls = []
        self.downloads = []
        """A subclass adds to it whenever it sends a document's text or bytes."""
        self.rejected = []
        self.interfere = lambda request: None
        """May answer in place of `serve`, or sleep, or raise."""
        self.connections = set()
        self._lock = threading.RLock()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _handler_for(self))
        self._server.handle_error = lambda *_: None
        self.address = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()
        for connection in list(self.connections):
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        assert not self.rejected

    def serve(self, request):
        raise NotImplementedError

    def error(self, status):
        """The vendor's own response with this status. A 429 says to come back at once."""
        return Response({"message": "Something went wrong"}, status, {"Retry-After": "0"} if status == 429 else {})

    def is_sign_in(self, request):
        """Whether the vendor's sign-in library makes this call, rather than Refdesk's client."""
        return False

    def reject(self, why):
        self.rejected.append(why)
        return self.error(400)

    def from_call(self, number, respond, times=None):
        """Answer with `respond(request)` from the given call on, counting from 0 now. Gives the calls it answered."""
        seen, answered = [], []

        def interfere(request):
            if self.is_sign_in(request):
                return None
            seen.append(request)
            if len(seen) > number and (times is None or len(answered) < times):
                answered.append(request)
                return respond(request)
            return None

        self.interfere = interfere
        return answered

    def behave(self):
        self.interfere = lambda request: None

    def answer(self, request):
        self.calls.append(request)
        if response := self.interfere(request):
            return response
        try:
            with self._lock:
                return self.serve(request)
        except Exception:
            return self.reject(traceback.format_exc())


def slowly(seconds):
    return lambda request: time.sleep(seconds)


def _handler_for(api):
    class Handler(BaseHTTPRequestHandler):
        # Connections stay open between calls, as the vendors' do.
        protocol_version, disable_nagle_algorithm, wbufsize = "HTTP/1.1", True, -1

        def setup(self):
            super().setup()
            api.connections.add(self.connection)

        def do_GET(self):
            path, _, query = self.path.partition("?")
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            arguments = urllib.parse.parse_qs(query, keep_blank_values=True)
            response = api.answer(Request(self.command, path, arguments, self.headers, sent))
            is_json = not isinstance(response.body, bytes)
            body = json.dumps(response.body).encode() if is_json else response.body
            self.send_response(response.status)
            kind = {"Content-Type": "application/json" if is_json else "application/octet-stream"}
            for name, value in (kind | {"Content-Length": str(len(body))} | response.headers).items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body[: len(body) // 2] if response.cut else body)
            self.close_connection |= response.cut

        do_POST = do_GET

        def log_message(self, *_):
            pass

    return Handler
