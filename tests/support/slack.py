"""A strict Slack on loopback: it checks tokens, scopes, arguments and limits, and pages in small pages."""

import json
import threading
import time
import urllib.error
import urllib.parse
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from slack_sdk.signature import SignatureVerifier

TOKEN, APP_TOKEN, SECRET = "xoxb-test", "xapp-test", "signing-secret"
TEAM, BOT = "T1", "UBOT"
SCOPES = {
    "auth.test": None,
    "apps.connections.open": None,
    "users.info": "users:read",
    "users.list": "users:read",
    "conversations.info": "channels:read",
    "conversations.members": "channels:read",
    "conversations.open": "im:write",
    "chat.postMessage": "chat:write",
}
PAGE = 7


class Refused(Exception):
    pass


class FakeSlack:
    def __init__(self):
        self.users, self.channels, self.posts, self.calls = {}, {}, [], []
        self.scopes = {*SCOPES.values(), "users:read.email"}
        self.throttled = set()
        self.socket_url = None
        self._clock = 0
        self.add_user(BOT, None, is_bot=True)
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _handler_for(self))
        self.url = f"http://127.0.0.1:{self._server.server_port}/api/"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def add_user(self, id, email, **flags):
        self.users[id] = {"id": id, "team_id": TEAM, "profile": {"email": email} if email else {}} | flags
        self.add_channel(f"D{id}", id, is_im=True)

    def add_channel(self, id, *members, **flags):
        self.channels[id] = {"info": {"id": id, "is_private": False} | flags, "members": [BOT, *members]}

    def posts_in(self, channel):
        return [post for post in self.posts if post["channel"] == channel]

    def mention(self, user, channel, text, **fields):
        return self._event(
            {"type": "app_mention", "user": user, "channel": channel, "text": f"<@{BOT}> {text}"} | fields
        )

    def direct_message(self, user, text, **fields):
        return self._event(
            {"type": "message", "channel_type": "im", "user": user, "channel": f"D{user}", "text": text} | fields
        )

    def command(self, user, text):
        self._clock += 1
        fields = {"command": "/refdesk", "text": text, "user_id": user, "team_id": TEAM, "channel_id": "C1"}
        return urllib.parse.urlencode(fields | {"trigger_id": f"trigger.{self._clock}"})

    def _event(self, event):
        self._clock += 1
        event = {"ts": f"1700000000.{self._clock:06}"} | event
        return {"type": "event_callback", "team_id": TEAM, "event_id": f"Ev{self._clock}", "event": event}

    def call(self, method, token, arguments):
        self.calls.append(method)
        if token != (APP_TOKEN if method == "apps.connections.open" else TOKEN):
            raise Refused("invalid_auth")
        if method not in SCOPES:
            raise Refused("unknown_method")
        if SCOPES[method] not in self.scopes:
            raise Refused("missing_scope")
        return getattr(self, "_" + method.replace(".", "_").lower())(**arguments)

    def _auth_test(self):
        return {"team_id": TEAM, "user_id": BOT, "bot_id": "B1", "url": "https://acme.example/"}

    def _apps_connections_open(self):
        return {"url": self.socket_url}

    def _users_info(self, user):
        if user not in self.users:
            raise Refused("user_not_found")
        return {"user": self.users[user] | ({} if "users:read.email" in self.scopes else {"profile": {}})}

    def _users_list(self, limit, cursor="0"):
        ours = [self._users_info(id)["user"] for id, user in self.users.items() if user["team_id"] == TEAM]
        return _page(ours, limit, cursor)

    def _conversations_info(self, channel):
        return {"channel": self._channel(channel)["info"]}

    def _conversations_members(self, channel, limit, cursor="0"):
        return _page(self._channel(channel)["members"], limit, cursor)

    def _conversations_open(self, users):
        return self._conversations_info(f"D{users}")

    def _chat_postmessage(self, channel, text, blocks, unfurl_links, unfurl_media, thread_ts=None):
        self._channel(channel)
        leaves = [leaf for block in blocks for part in block["elements"] for leaf in part["elements"]]
        if len(blocks) > 50 or not all(leaf["text"] and leaf.get("url", "-") for leaf in leaves):
            raise Refused("invalid_blocks")
        if len(text) > 40_000:
            raise Refused("msg_too_long")
        unfurls = unfurl_links is not False or unfurl_media is not False
        self.posts.append({"channel": channel, "thread": thread_ts, "text": text, "leaves": leaves, "unfurls": unfurls})
        return {"channel": channel, "ts": f"1800000000.{len(self.posts):06}"}

    def _channel(self, id):
        if id not in self.channels:
            raise Refused("channel_not_found")
        return self.channels[id]


def _page(members, limit, cursor):
    end = int(cursor) + min(int(limit), PAGE)
    following = str(end) if end < len(members) else ""
    return {"members": members[int(cursor) : end], "response_metadata": {"next_cursor": following}}


def _handler_for(slack):
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            path, _, query = self.path.partition("?")
            method = path.removeprefix("/api/")
            body = self.rfile.read(int(self.headers.get("Content-Length", 0))).decode()
            is_json = "json" in self.headers.get("Content-Type", "") and body
            arguments = json.loads(body) if is_json else dict(urllib.parse.parse_qsl(body or query))
            token = self.headers.get("Authorization", "").removeprefix("Bearer ")
            arguments.pop("token", None)
            status, result = 429, {"ok": False, "error": "ratelimited"}
            if method in slack.throttled:
                slack.throttled.remove(method)
            else:
                try:
                    status, result = 200, {"ok": True} | slack.call(method, token, arguments)
                except Refused as refusal:
                    status, result = 200, {"ok": False, "error": str(refusal)}
            self.send_response(status)
            self.send_header("Content-Type", "application/json; charset=utf-8")
            self.send_header("Retry-After", "0")
            self.end_headers()
            self.wfile.write(json.dumps(result).encode())

        do_GET = do_POST

        def log_message(self, *_):
            pass

    return Handler


def signed(payload, secret=SECRET, age=0):
    """The body and headers with which Slack would deliver an event (a dict) or a slash command (a form)."""
    body = json.dumps(payload) if isinstance(payload, dict) else payload
    timestamp = str(int(time.time()) - age)
    return body, {
        "content-type": "application/json" if isinstance(payload, dict) else "application/x-www-form-urlencoded",
        "x-slack-request-timestamp": timestamp,
        "x-slack-signature": SignatureVerifier(secret).generate_signature(timestamp=timestamp, body=body),
    }


def deliver(port, payload, **signing):
    body, headers = signed(payload, **signing)
    request = urllib.request.Request(f"http://127.0.0.1:{port}/slack/events", body.encode(), headers)
    try:
        with urllib.request.urlopen(request, timeout=30) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        with error:
            return error.code, ""
