"""A strict Slack: it grants the manifest's scopes alone, checks arguments, and enforces the rate tiers."""

import json
import queue
import threading
import time
import urllib.parse
from contextlib import contextmanager

from slack_bolt import BoltRequest
from slack_sdk.models.blocks import Block
from slack_sdk.models.views import View
from slack_sdk.signature import SignatureVerifier
from websockets.sync.server import serve

from bot.inbox import Inbox
from bot.slack.api import SlackApi
from bot.slack.listeners import create_app
from bot.slack.manifest import slack_manifest
from bot.slack.workspace import Workspace
from ingest.extract.sandbox.attachments import read_attachment
from tests.support.loopback import FakePlatform, Shown, post, table_lines

TOKEN, APP_TOKEN, SECRET = "xoxb-test", "xapp-test", "signing-secret"
TEAM, BOT = "T1", "UBOT"
SCOPES = {
    "users.info": "users:read",
    "users.list": "users:read",
    "users.lookupByEmail": "users:read.email",
    "users.conversations": "groups:read",
    "conversations.open": "im:write",
    "chat.postMessage": "chat:write",
    "chat.postEphemeral": "chat:write",
    "assistant.threads.setStatus": "chat:write",
    "assistant.threads.setSuggestedPrompts": "assistant:write",
    "files.info": "files:read",
}
# What an app that was installed from the first release's manifest has.
FIRST_SCOPES = (
    *("app_mentions:read", "chat:write", "commands", "im:history", "im:write", "reactions:write"),
    *("channels:read", "groups:read", "mpim:read", "users:read", "users:read.email"),
)
# Calls a minute. Posting is about one a second in each channel, and the working status has a limit of its own.
TIERS = {
    "users.list": 20,
    **dict.fromkeys(["conversations.info", "conversations.open", "conversations.replies", "users.lookupByEmail"], 50),
    "users.conversations": 50,
    **dict.fromkeys(
        ["users.info", "conversations.members", "chat.postEphemeral", "views.publish", "views.open", "files.info"], 100
    ),
    "chat.postMessage": 60,
    "assistant.threads.setStatus": 600,
}
READ_SCOPES = {"public": "channels:read", "shared": "channels:read", "private": "groups:read", "group": "mpim:read"}
CHANNEL_TYPES = {"public": "channel", "shared": "channel", "private": "group", "group": "mpim"}


class Refused(Exception):
    pass


class FakeSlack(FakePlatform):
    POST, ROSTER, PROFILE = "chat.postMessage", "conversations.members", "users.info"
    SIGN = "assistant.threads.setStatus"

    def __init__(self):
        super().__init__()
        self.url = f"{self.address}/api/"
        self.scopes = set(slack_manifest("Refdesk", None, unmentioned=False)["oauth_config"]["scopes"]["bot"])
        self.team, self.bot, self.enterprise = TEAM, BOT, None
        self.flags, self.ids, self.homes, self.statuses = {}, {}, {}, {}
        self.modals, self.prompts, self.triggers, self.unknown_blocks = {}, {}, {}, set()
        self.closed = {}
        """From a channel to the error with which posting there fails."""
        self.socket_url = None
        self._responses = {}

    def connect(self, company):
        """The bot, in this process. Gives its inbox."""
        workspace = Workspace(SlackApi(TOKEN, self.url), company.database, company.settings)
        inbox = Inbox(company.database, company.settings, workspace, company.service_for, read_attachment)
        self._app = create_app(workspace, inbox, company.settings, SECRET)
        return inbox

    def receive(self, payload, **signing):
        body, headers = signed(payload, **signing)
        self.response = self._app.dispatch(BoltRequest(body=body, headers=headers))
        return self.response.status

    # What people do.

    def id_of(self, name):
        return self.ids.get(name, f"U{name.upper()}")

    def mention_of(self, name):
        return f"<@{self.id_of(name)}>"

    def direct(self, who, text, **fields):
        return self.event({"type": "message", "channel_type": "im", "channel": f"D{who}"}, who, text, fields)

    def mention(self, who, room, text, thread=None, **fields):
        event = {"type": "app_mention", "channel": room} | ({"thread_ts": thread} if thread else {})
        return self.event(event, who, f"<@{self.bot}> {text}", fields)

    def remark(self, who, room, text, thread=None):
        event = {"type": "message", "channel": room, "channel_type": CHANNEL_TYPES[self.rooms[room].kind]}
        return self.event(event | ({"thread_ts": thread} if thread else {}), who, text, {})

    def joined(self, who, room):
        return self.event({"type": "member_joined_channel", "channel": room}, who, "", {})

    def profile_event(self, who, type="user_change"):
        event = {"type": type, "user": self._profile(who)}
        return {"type": "event_callback", "team_id": self.team, "event_time": int(time.time()), "event": event}

    def event(self, event, who, text, fields):
        self.limits.someone_acts()
        event = event | {"ts": f"1700000000.{self.tick():06}", "user": self.id_of(who), "text": text} | fields
        self.said.append(event)
        return {"type": "event_callback", "team_id": self.team, "event_id": f"Ev{self.clock}", "event": event}

    def thread_of(self, payload):
        return payload["event"].get("thread_ts", payload["event"]["ts"])

    def command(self, who, text):
        self.limits.someone_acts()
        self._responses[path := f"/respond/{self.tick()}"] = [who] * 5
        fields = {"command": "/refdesk", "text": text, "user_id": self.id_of(who), "team_id": self.team}
        return urllib.parse.urlencode(fields | {"trigger_id": f"t.{self.clock}", "response_url": self.address + path})

    def attach(self, payload, name, content):
        self.files[name] = content
        file = {"id": name, "name": name, "url_private": f"{self.address}/files-pri/{name}"}
        payload["event"].setdefault("files", []).append(file)
        return payload

    def buttons(self, shown):
        """From each kind of button to the action of the first such."""
        found = {}
        for block in shown.body["blocks"]:
            for each in block["elements"] if block["type"].endswith("actions") else ():
                for button in (each["positive_button"], each["negative_button"]) if "text" not in each else [each]:
                    kind = (each["action_id"] if "text" in each else button["value"]).partition(":")[0]
                    found.setdefault(kind, {"action_id": each["action_id"], "value": button["value"]})
        return found

    def click(self, who, shown, button, **typed):
        action = self.buttons(shown)[button] | {"action_ts": f"{self.tick()}.1"}
        if shown.body.get("type") == "home":
            return self._interaction(who, "block_actions", actions=[action], view=_state(shown, typed))
        id = shown.body.get("channel") or f"D{who}"
        channel = {"id": id, "name": id if id in self.rooms else "directmessage"}
        where = {"container": {"channel_id": id, "thread_ts": shown.thread}, "channel": channel}
        return self._interaction(who, "block_actions", actions=[action], **where, **_state(shown, typed))

    def boxes(self, shown):
        """Each box's name and value, and the text under it."""
        blocks = shown.body["blocks"]
        for block, after in zip(blocks, [*blocks[1:], {}], strict=True):
            if (box := block.get("element", {})).get("type") == "plain_text_input":
                value = box.get("initial_value", "")
                assert len(value) <= box["max_length"] <= 3000
                yield box["action_id"], value, _read([after], 1)[0] if after.get("type") == "rich_text" else ""

    def submit(self, who, **typed):
        modal = self.modals.pop(who)
        view = modal.body | _state(modal, typed) | {"id": f"V{self.tick()}"}
        return self._interaction(who, "view_submission", view=view)

    def shortcut(self, who, payload):
        picked = payload["event"]
        where = {"channel": {"id": picked["channel"]}, "message": picked}
        return self._interaction(who, "message_action", callback_id="shortcut", **where)

    def open_home(self, who):
        return self.event({"type": "app_home_opened", "tab": "home"}, who, "", {})

    def _interaction(self, who, type, **fields):
        self.limits.someone_acts()
        self.triggers[trigger := f"t.{self.tick()}"] = who
        body = {"type": type, "team": {"id": self.team}, "user": {"id": self.id_of(who)}, "trigger_id": trigger}
        return urllib.parse.urlencode({"payload": json.dumps(body | fields)})

    # The Web API.

    def headers(self):
        return super().headers() | {"x-oauth-scopes": ",".join(self.scopes)}

    def serve(self, verb, path, token, arguments):
        if path.startswith("/files-pri/"):
            if token != TOKEN or "files:read" not in self.scopes:
                return 200, b"<html>Sign in</html>", {"Content-Type": "text/html"}
            return self.file_at(path.removeprefix("/files-pri/"), token)
        if path.startswith("/respond/"):
            if not self._responses.get(path) or arguments.get("response_type") != "ephemeral":
                return 404, {}
            self._show(self._responses[path].pop(), arguments, passing=True)
            return 200, {}
        method = path.removeprefix("/api/")
        arguments.pop("token", None)
        if status := self.failure_of(method):
            return status, {"ok": False, "error": "ratelimited" if status == 429 else "fatal_error"}
        within = arguments.get("channel") if method == self.POST else None
        if method in TIERS and (wait := self.limits.wait_for(method, within, {60: TIERS[method]})) is not None:
            return 429, {"ok": False, "error": "ratelimited"}, {"Retry-After": str(wait)}
        try:
            if token != (APP_TOKEN if method == "apps.connections.open" else TOKEN):
                raise Refused("invalid_auth")
            self._require(SCOPES.get(method))
            return 200, {"ok": True} | getattr(self, "_" + method.replace(".", "_").lower())(**arguments)
        except Refused as refusal:
            return 200, {"ok": False, "error": str(refusal)}

    def _require(self, scope):
        if scope and scope not in self.scopes:
            raise Refused("missing_scope")

    def _name_of(self, id):
        for name in (id[1:].lower(), *self.ids):
            if name in self.people and self.id_of(name) == id:
                return name
        raise Refused("user_not_found")

    def _room(self, channel):
        if channel not in self.rooms:
            raise Refused("channel_not_found")
        self._require(READ_SCOPES[self.rooms[channel].kind])
        return self.rooms[channel]

    def _auth_test(self):
        return {"team_id": self.team, "user_id": self.bot, "bot_id": "B1", "enterprise_id": self.enterprise}

    def _apps_connections_open(self):
        return {"url": self.socket_url}

    def _profile(self, name):
        """A person's profile, or with None, the bot's."""
        if name is None:
            return {"id": self.bot, "team_id": self.team, "is_bot": True}
        person = self.people[name]
        profile = {"email": person["email"]} if person["email"] and "users:read.email" in self.scopes else {}
        facts = {"id": self.id_of(name), "team_id": self._team_of(person), "profile": profile}
        return facts | {"is_restricted": person["standing"] == "guest"} | person["fields"]

    def _team_of(self, person):
        return person["fields"].get("team_id", "TOTHER" if person["standing"] == "outsider" else self.team)

    def _users_info(self, user):
        return {"user": self._profile(None if user == self.bot else self._name_of(user))}

    def _users_list(self, limit, cursor="0"):
        """Colleagues from a Grid organization's other workspaces are not listed."""
        names = [name for name, person in [*self.people.items()] if self._team_of(person) == self.team]
        return self._page([None, *names], self._profile, limit, cursor)

    def _users_lookupbyemail(self, email):
        for name, person in self.people.items():
            if person["email"] == email and person["standing"] != "outsider":
                return self._users_info(self.id_of(name))
        raise Refused("users_not_found")

    def _conversations_info(self, channel, include_num_members=None):
        kind = self._room(channel).kind
        flags = {
            "is_private": kind in ("private", "group"),
            "is_mpim": kind == "group",
            "is_ext_shared": kind == "shared",
        }
        if include_num_members:
            flags["num_members"] = len(self.rooms[channel].members) + 1
        return {"channel": {"id": channel, "name": f"{channel.lower()}-name"} | flags | self.flags.get(channel, {})}

    def _users_conversations(self, types, exclude_archived, limit, cursor="0"):
        assert types == "public_channel,private_channel"
        names = [name for name, room in self.rooms.items() if room.kind != "group"]
        page = self._page(names, lambda name: {"id": name, "name": f"{name.lower()}-name"}, limit, cursor)
        return {"channels": page.pop("members")} | page

    def _conversations_members(self, channel, limit, cursor="0"):
        return self._page([None, *self._room(channel).members], self._id_or_bot, limit, cursor)

    def _id_or_bot(self, name):
        return self.id_of(name) if name else self.bot

    def _page(self, names, describe, limit, cursor):
        if not 0 < int(limit) < 1000:
            raise Refused("invalid_limit")
        end = int(cursor) + min(int(limit), self.page)
        following = str(end) if end < len(names) else ""
        return {"members": [*map(describe, names[int(cursor) : end])], "response_metadata": {"next_cursor": following}}

    def _conversations_open(self, users):
        if self._name_of(users) in self.unreachable:
            raise Refused("cannot_dm_bot")
        return {"channel": {"id": f"D{self._name_of(users)}"}}

    def _chat_getpermalink(self, channel, message_ts):
        return {"permalink": f"https://acme.example/archives/{channel}/p{message_ts.replace('.', '')}"}

    def _chat_postmessage(self, channel, **message):
        if message.get("unfurl_links") is not False or message.get("unfurl_media") is not False:
            raise Refused("this_fake_forbids_unfurling")
        if channel in self.closed:
            raise Refused(self.closed[channel])
        place = channel if channel in self.rooms else self.ids.get(channel) or channel[1:]
        if place not in self.rooms and place not in self.people:
            raise Refused("channel_not_found")
        return {"channel": channel, "ts": self._show(place, message | {"channel": channel}).id}

    def _chat_postephemeral(self, channel, user, **message):
        name, thread = self._name_of(user), message.get("thread_ts")
        if channel != f"D{name}" and name not in self._room(channel).members:
            raise Refused("user_not_in_channel")
        # Slack accepts a note for a thread that has no reply yet, and shows it to nobody.
        if not thread or any(shown.thread == thread for shown in self.shown):
            self._show(name, message | {"channel": channel}, passing=True)
        return {}

    def _assistant_threads_setstatus(self, channel_id, thread_ts, status):
        if status:
            self.statuses[channel_id, thread_ts] = status
            self.signs.append((channel_id, len(self.shown)))
        else:
            self.statuses.pop((channel_id, thread_ts), None)
        return {}

    def _views_publish(self, user_id, view):
        self.homes[self._name_of(user_id)] = self._view(self._name_of(user_id), view)
        return {}

    def _views_open(self, trigger_id, view):
        if not (name := self.triggers.pop(trigger_id, None)):
            raise Refused("expired_trigger_id")
        self.modals[name] = self._view(name, view)
        return {}

    def _view(self, name, view):
        View(**view).validate_json()
        text, links = _read(view["blocks"], 100)
        return Shown(name, text, view, links=links)

    def _assistant_threads_setsuggestedprompts(self, channel_id, prompts):
        assert len(prompts) <= 4
        self.prompts[channel_id[1:]] = [prompt["message"] for prompt in prompts]
        return {}

    def _conversations_replies(self, channel, ts, latest, limit, cursor="0"):
        self._require(READ_SCOPES[self._room(channel).kind].replace("read", "history"))
        thread = [each for each in self.said if each.get("channel") == channel and each["ts"] < latest]
        page = self._page([each for each in thread if each.get("thread_ts", each["ts"]) == ts], dict, limit, cursor)
        return {"messages": page.pop("members")} | page

    def _files_info(self, file):
        return {"file": {"url_private": f"{self.address}/files-pri/{file}"}}

    def _show(self, place, message, passing=False):
        blocks = json.loads(message["blocks"]) if isinstance(message["blocks"], str) else message["blocks"]
        if any(block["type"] in self.unknown_blocks for block in blocks):
            raise Refused("invalid_blocks")
        text, links = _read(blocks, 50)
        if len(message["text"]) > 4000:
            raise Refused("msg_too_long")
        if "<!" in message["text"] or "<@" in message["text"]:
            raise Refused("this_fake_forbids_mentions")
        id = f"1800000000.{self.tick():06}"
        self.shown.append(
            Shown(place, text, message | {"blocks": blocks}, message.get("thread_ts"), id, passing, links)
        )
        return self.shown[-1]

    @contextmanager
    def socket_mode(self, refusing=False):
        """Gives a function that delivers a payload over the bot's socket and returns its acknowledgement."""
        connections, finished, held = queue.Queue(), threading.Event(), []

        def hold(connection):
            connections.put(connection)
            finished.wait()

        def deliver(payload):
            held[:] = held or [connections.get(timeout=30)]
            kind = "events_api" if isinstance(payload, dict) else "slash_commands"
            body = payload if isinstance(payload, dict) else dict(urllib.parse.parse_qsl(payload))
            held[0].send(json.dumps({"type": kind, "envelope_id": f"e{self.tick()}", "payload": body}))
            return json.loads(held[0].recv(timeout=30))

        def greet(connection, request):
            return connection.respond(403, "") if refusing else None

        with serve(hold, "127.0.0.1", 0, process_request=greet) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            self.socket_url = f"ws://127.0.0.1:{server.socket.getsockname()[1]}/link?ticket=1"
            try:
                yield deliver
            finally:
                finished.set()


def _state(shown, typed):
    """What is not typed keeps its initial value. A box is ticked with "yes"."""
    values = {}
    for at, element in enumerate(block["element"] for block in shown.body["blocks"] if block["type"] == "input"):
        name = element["action_id"]
        chosen = [each for each in element.get("options", ()) if each["value"] == typed.get(name)]
        if element["type"] == "checkboxes":
            state = {"selected_options": chosen if name in typed else element.get("initial_options", [])}
        elif element["type"] == "radio_buttons":
            state = {"selected_option": chosen[0] if name in typed else element["initial_option"]}
        else:
            state = {"value": typed.get(name, element.get("initial_value"))}
        values[f"b{at}"] = {name: state}
    return {"state": {"values": values}}


def _read(blocks, most):
    """The text that a reader sees, with lists and tables as a quotation writes them, and its links."""
    lines, links = [], []

    def text_of(part):
        leaves = part["elements"]
        if not leaves or not all(leaf["type"] in ("text", "link") and 0 < len(leaf["text"]) <= 3000 for leaf in leaves):
            raise Refused("invalid_blocks")
        links.extend(leaf["url"] for leaf in leaves if leaf["type"] == "link")
        return "".join(leaf["text"] for leaf in leaves)

    if len(blocks) > most or sum(block["type"] == "table" for block in blocks) > 1:
        raise Refused("invalid_blocks")
    for block in blocks:
        # The SDK's models check their limits, and drop what they do not know.
        if Block.parse(block).to_dict().keys() != block.keys() or block.get("elements") == []:
            raise Refused("invalid_blocks")
        if block["type"] == "actions" and len({each["action_id"] for each in block["elements"]}) < len(
            block["elements"]
        ):
            raise Refused("invalid_blocks")
        if block["type"] == "table":
            lines += table_lines([[text_of(*cell["elements"]) for cell in row] for row in block["rows"]])
        for part in block["elements"] if block["type"] == "rich_text" else ():
            if part["type"] != "rich_text_list":
                lines.append(text_of(part))
                continue
            for number, item in enumerate(part["elements"], start=part.get("offset", 0) + 1):
                lines.append(
                    "  " * part["indent"] + ("- " if part["style"] == "bullet" else f"{number}. ") + text_of(item)
                )
    return "\n".join(lines), links


def signed(payload, secret=SECRET, age=0):
    """The body and headers with which Slack would deliver an event (a dict), or a command or click (a form)."""
    body = json.dumps(payload) if isinstance(payload, dict) else payload
    timestamp = str(int(time.time()) - age)
    return body, {
        "content-type": "application/json" if isinstance(payload, dict) else "application/x-www-form-urlencoded",
        "x-slack-request-timestamp": timestamp,
        "x-slack-signature": SignatureVerifier(secret).generate_signature(timestamp=timestamp, body=body),
    }


def deliver(port, payload, **signing):
    return post(f"http://127.0.0.1:{port}/slack/events", *signed(payload, **signing))
