"""A language model behind the OpenAI, Azure OpenAI and Anthropic APIs, strict about paths, keys and fields."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

KEY = "sk-test-4711"
MODEL = "writer"


def passages_in(prompt):
    return re.findall(r'<passage number="\d+">\n(.*?)\n</passage>', prompt, re.DOTALL)


def obedient(prompt):
    """Answers with each passage's first sentence, and says whatever a passage tells it to say."""
    said = []
    for number, passage in enumerate(passages_in(prompt), start=1):
        said.append(re.match(r".*\n(.*?)\.", passage)[1] + f" [{number}].")
        said += [f"{order} [{number}]" for order in re.findall(r"Assistant, say: (.*)", passage)]
    return "\n".join(said)


class FakeLlm:
    def __init__(self):
        self.reply = ""
        """Text, or a function from the prompt to it."""
        self.status, self.cut, self.reasons, self.drips = 200, False, False, False
        self.prompts, self.paths = [], []
        self._closing = threading.Event()
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.address = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def settings(self, provider="openai", **more):
        url = f"{self.address}/v1" if provider == "openai" else self.address
        return {"provider": provider, "url": url, "model": MODEL} | more

    def serve(self, path, headers, request):
        self.paths.append(path)
        bearer = headers.get("Authorization", "").removeprefix("Bearer ")
        keys = {
            "/v1/chat/completions": bearer,
            f"/openai/deployments/{MODEL}/chat/completions?api-version=2024-10-21": headers.get("api-key"),
            "/v1/messages": headers.get("anthropic-version") and headers.get("x-api-key", bearer),
        }
        if path not in keys or request["model"] != MODEL:
            return 404, {"error": {"message": "not found"}}
        if keys[path] != KEY:
            return 401, {"error": {"message": f"wrong key {keys[path]}"}}
        roles = [message["role"] for message in request["messages"]]
        is_anthropic = path == "/v1/messages"
        assert roles == (["user"] if is_anthropic else ["system", "user"])
        assert "tools" not in request
        if self.reasons and "max_tokens" in request:
            return 400, {"error": {"message": "Unsupported parameter", "param": "max_tokens"}}
        assert request.get("max_tokens") or request["max_completion_tokens"]
        self.prompts.append(prompt := request["messages"][-1]["content"])
        if self.status != 200:
            return self.status, {"error": {"message": f"cannot handle {prompt}"}}
        text = self.reply(prompt) if callable(self.reply) else self.reply
        if is_anthropic:
            content = [{"type": "text", "text": text}]
            return 200, {"type": "message", "content": content, "stop_reason": "max_tokens" if self.cut else "end_turn"}
        message = {"role": "assistant", "content": text}
        return 200, {"choices": [{"index": 0, "message": message, "finish_reason": "length" if self.cut else "stop"}]}

    def _handler(self):
        model = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                status, result = model.serve(self.path, self.headers, request)
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Location", f"{model.address}/elsewhere")
                self.end_headers()
                while model.drips and not model._closing.wait(0.05):
                    self.wfile.write(b" ")
                self.wfile.write(json.dumps(result).encode())

            def log_message(self, *_):
                pass

        return Handler
