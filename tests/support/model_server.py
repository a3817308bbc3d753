"""A strict stand-in for servers that embed and rerank: OpenAI's embeddings API, and Cohere's and TEI's rerank APIs."""

import json
import math
import threading
import zlib
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy

KEY = "model-server-key-7c1f"
ENVIRONMENT = {"REFDESK_EMBEDDING_API_KEY": KEY, "REFDESK_RERANK_API_KEY": KEY}
HANG, DROP, TRICKLE = "hang", "drop", "trickle"
_FIELDS = {
    "/v1/embeddings": ({"model", "input"}, {"encoding_format", "dimensions"}),
    "/v1/rerank": ({"model", "query", "documents"}, {"top_n"}),
    "/rerank": ({"query", "texts"}, {"raw_scores", "truncate"}),
}


def made_up_vector(text, dimensions=8):
    """A vector that only this text has. Like many servers' vectors, it is not of length 1."""
    return 3 * numpy.random.default_rng(zlib.crc32(text.encode())).normal(size=dimensions)


def sigmoid(logit):
    return 1 / (1 + math.exp(-logit))


class FakeModelServer:
    """Replies come out of order, and each error quotes the whole request, as some real servers' do."""

    def __init__(self, embed=made_up_vector, score=lambda query, text: len(text) / 100):
        self.embed, self.score = embed, score
        """The vector of a text, and the logit of a pair."""
        self.activation = sigmoid
        self.max_batch, self.max_characters = 32, 10_000
        self.too_long = 400, "This model's maximum context length is 512 tokens."
        self.failures, self.always = [], None
        """What the next requests get, and what all get after those: HANG, DROP, TRICKLE, or a status and headers."""
        self.tamper = lambda reply: reply
        self.requests = []
        self._closed = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _handler_for(self))
        self.address = f"http://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.address}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    @property
    def texts(self):
        """Every text that was sent."""
        return [text for request in self.requests for text in _texts_of(request)]

    def reply_to(self, path, authorization, request):
        if path not in _FIELDS:
            return 404, "No such path."
        if authorization != f"Bearer {KEY}":
            return 401, f"Incorrect API key provided: {authorization}"
        required, optional = _FIELDS[path]
        if not required <= request.keys() <= required | optional:
            return 422, "Unknown or missing fields."
        texts = _texts_of(request)
        if not texts or not all(text.strip() for text in [*texts, request.get("query", "-")]):
            return 400, "Input cannot be empty."
        if len(texts) > self.max_batch:
            return 422, f"batch size {len(texts)} > maximum allowed batch size {self.max_batch}"
        if len(request.get("query", "")) + max(map(len, texts)) > self.max_characters:
            return self.too_long
        if path == "/v1/embeddings":
            vectors = [self.embed(text)[: request.get("dimensions")].tolist() for text in texts]
            return 200, {"data": [{"index": at, "embedding": vector} for at, vector in enumerate(vectors)][::-1]}
        activation = float if request.get("raw_scores") else self.activation
        scores = enumerate(activation(self.score(request["query"], text)) for text in texts)
        ranked = sorted(scores, key=lambda each: -each[1])
        if path == "/rerank":
            return 200, [{"index": at, "score": score} for at, score in ranked]
        return 200, {"results": [{"index": at, "relevance_score": score} for at, score in ranked]}


def _texts_of(request):
    return request.get("input") or request.get("documents") or request.get("texts") or []


def _handler_for(fake):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            fake.requests.append(request)
            failure = fake.failures.pop(0) if fake.failures else fake.always
            with suppress(ConnectionError):
                if failure in (HANG, TRICKLE):
                    while not fake._closed.wait(0.02):
                        self.wfile.write(b" " if failure == TRICKLE else b"")
                elif failure != DROP:
                    self._reply(request, failure)

        def _reply(self, request, failure):
            if failure:
                (status, headers), reply = failure, "It failed."
            else:
                (status, reply), headers = fake.reply_to(self.path, self.headers["Authorization"], request), {}
            reply = fake.tamper(reply) if status == 200 else {"error": {"message": reply, "request": request}}
            self.send_response(status)
            for name, value in headers.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(reply if isinstance(reply, bytes) else json.dumps(reply).encode())

        def log_message(self, *_):
            pass

    return Handler
