"""A strict Bot Connector, with Microsoft's sign-in, signing keys and Graph beside it."""

import functools
import html
import json
import re
import time
import urllib.parse

import jwt
from cryptography.hazmat.primitives.asymmetric import rsa
from markdown_it import MarkdownIt
from msrest.universal_http.requests import ClientRetryPolicy

from bot.inbox import Inbox
from bot.teams.gateway import Gateway
from bot.teams.microsoft import Microsoft, Registration
from bot.teams.tenant import Tenant
from ingest.extract.sandbox.attachments import read_attachment
from tests.support.loopback import FakePlatform, Shown, table_lines

APP_ID, PASSWORD = "11111111-2222-3333-4444-555555555555", "app-password"
TENANT = "a1b2c3d4-e5f6-7890-abcd-ef1234567890"
BOT, ISSUER = f"28:{APP_ID}", "https://api.botframework.com"
# Calls in so many seconds, for each kind of call and each conversation.
SENDING, READING = {1: 7, 2: 8, 30: 60, 3600: 1800}, {1: 14, 2: 16, 30: 120, 3600: 3600}
LIMITS = {
    **dict.fromkeys(["activities", "typing", "replyChains"], ("send", SENDING)),
    **dict.fromkeys(["members", "pagedmembers"], ("members", READING)),
    "create": ("create", SENDING),
    **dict.fromkeys(["team", "channels"], ("conversations", READING)),
}
# For each message, the SDK would search this list of 500 statuses thousands of times.
ClientRetryPolicy.safe_codes = frozenset(ClientRetryPolicy.safe_codes)


@functools.cache
def key(name):
    return rsa.generate_private_key(65537, 2048)


class FakeTeams(FakePlatform):
    """A public or private room is a standard channel of such a team. A shared room is a shared channel."""

    POST, ROSTER, PROFILE = "activities", "pagedmembers", "members"
    SIGN = "typing"

    def __init__(self):
        super().__init__()
        self.service = f"{self.address}/connector/"
        self.keys, self.consent, self.general, self.ids = ["k1"], True, set(), {}
        self.refusal = {}
        """The body that comes with a failure."""
        self.streams, self.reads_messages = {}, True
        """From each open stream to its chat, and whether the team has consented to the reading of its messages."""
        self._microsoft = []

    def close(self):
        for microsoft in self._microsoft:
            microsoft.close()
        super().close()

    def connect(self, company, **registration):
        stated = {"app_id": APP_ID, "password": PASSWORD, "tenant": TENANT, "stand_in": self.address} | registration
        self._microsoft.append(microsoft := Microsoft(Registration(**stated)))
        tenant = Tenant(microsoft, company.database)
        inbox = Inbox(company.database, company.settings, tenant, company.service_for, read_attachment)
        self._gateway = Gateway(microsoft, inbox.record_or_apologize, tenant.rosters.note_change)
        return inbox

    def token(self, kid="k1", signer=None, **claims):
        stated = {"iss": ISSUER, "aud": APP_ID, "exp": time.time() + 600, "serviceurl": self.service} | claims
        return "Bearer " + jwt.encode(stated, key(signer or kid), "RS256", {"kid": kid})

    def receive(self, payload, authorization=None):
        token = self.token() if authorization is None else authorization
        status, self.response = self._gateway.receive(json.dumps(payload).encode(), token)
        return status

    # What people do.

    def id_of(self, name):
        return self.ids.get(name, f"29:{name}")

    def mention_of(self, name):
        return f"<at>{name}</at>"

    def direct(self, who, text):
        return self._activity(who, who, text=text)

    def mention(self, who, room, text, thread=None):
        return self._activity(who, room, thread, text=f"<at>Refdesk</at> {text}")

    def remark(self, who, room, text, thread=None):
        return self._activity(who, room, thread, text=text)

    command = direct

    def joined(self, who, room):
        return self._activity(who, room, type="conversationUpdate", membersAdded=[{"id": self.id_of(who)}])

    def thread_of(self, payload):
        return payload["conversation"]["id"].partition(";messageid=")[2] or None

    def attach(self, payload, name, content):
        """A picture is pasted. Any other file is uploaded, and lies in its sender's OneDrive."""
        self.files[id := name.replace(".", "-")] = content
        file = {"contentType": "image/*", "contentUrl": f"{self.service}v3/attachments/{id}/views/original"}
        if not name.endswith(".png"):
            file = {"contentType": "application/vnd.microsoft.teams.file.download.info", "name": name}
            file["content"] = {"downloadUrl": f"https://acme-my.sharepoint.com/download/{id}"}
        payload.setdefault("attachments", []).append(file)
        return payload

    def buttons(self, shown):
        """From each kind of button to the value of the first such."""
        has_thumbs = "feedbackLoop" in shown.body.get("channelData", {})
        found = {"helpful": "like", "unhelpful": "dislike"} if has_thumbs else {}
        for each in _objects(shown.body):
            for name in each["data"] if each.get("type") == "Action.Submit" else ():
                found.setdefault(name, each["data"])
        return found

    def click(self, who, shown, button, **typed):
        value = self.buttons(shown)[button]
        if isinstance(value, dict):
            inputs = [each for each in _objects(shown.body) if each.get("type", "").startswith("Input.")]
            value = value | {each["id"]: typed.get(each["id"].partition(":")[2], each["value"]) for each in inputs}
            return self._activity(who, shown.place, shown.thread, value=value, replyToId=shown.id)
        feedback = json.dumps({"feedbackText": typed.get("comment", "")})
        vote = {"actionName": "feedback", "actionValue": {"reaction": value, "feedback": feedback}}
        fields = {"type": "invoke", "name": "message/submitAction", "value": vote, "replyToId": shown.id}
        return self._activity(who, shown.place, shown.thread, **fields)

    def boxes(self, shown):
        """Each box's name and value, and the text under it."""
        body = [each for card in shown.body.get("attachments", ()) for each in card["content"]["body"]]
        for box, after in zip(body, [*body[1:], None], strict=False):
            if box["type"] == "Input.Text":
                yield box["id"].partition(":")[2], box["value"], "".join(_lines_of(after)) if after else ""

    def shortcut(self, who, payload):
        value = {"commandId": "answer", "commandContext": "message", "messagePayload": _as_in_graph(payload)}
        fields = {"type": "invoke", "name": "composeExtension/fetchTask", "value": value}
        where = {name: payload[name] for name in ("conversation", "channelData")}
        return self._activity(who, who, **fields, **where)

    def _activity(self, who, place, thread=None, **fields):
        self.limits.someone_acts()
        id, data, room = str(self.tick()), {"tenant": {"id": TENANT}}, self.rooms.get(place)
        if not room:
            conversation = {"conversationType": "personal", "id": f"a:{who}"}
        elif room.kind == "group":
            conversation = {"conversationType": "groupChat", "id": f"19:{place}@thread.v2"}
        else:
            conversation = {"conversationType": "channel", "id": f"19:{place}@thread.tacv2;messageid={thread or id}"}
            team = place if place in self.general else f"team-{place}"
            data |= {"channel": {"id": f"19:{place}@thread.tacv2"}, "team": {"id": f"19:{team}@thread.tacv2"}}
        entities = [
            {
                "type": "mention",
                "text": f"<at>{name}</at>",
                "mentioned": {"id": BOT if name == "Refdesk" else self.id_of(name), "name": name},
            }
            for name in re.findall("<at>(.*?)</at>", fields.get("text", ""))
        ]
        activity = {
            "type": "message",
            "id": id,
            "channelId": "msteams",
            "serviceUrl": self.service,
            "from": {"id": self.id_of(who), "aadObjectId": f"object-{who}"},
            "recipient": {"id": BOT, "name": "Refdesk"},
            "conversation": conversation | {"tenantId": TENANT},
            "channelData": data,
            "entities": entities,
        } | fields
        if room and "text" in fields:
            self.said.append(activity)
        return activity

    # The services.

    def serve(self, verb, path, token, arguments):
        host, *parts = [urllib.parse.unquote(part) for part in path.strip("/").split("/")]
        if host == "login.botframework.com":
            if status := self.failure_of("keys"):
                return status, {}
            keys = [jwt.algorithms.RSAAlgorithm.to_jwk(key(kid).public_key(), as_dict=True) for kid in self.keys]
            listed = [
                each | {"kid": kid, "endorsements": ["msteams", "slack"]}
                for each, kid in zip(keys, self.keys, strict=True)
            ]
            return 200, {"keys": listed} if parts == ["keys"] else {"jwks_uri": f"https://{host}/keys"}
        if host == "login.microsoftonline.com":
            if status := self.failure_of("sign-in" if verb == "POST" else "discovery"):
                return status, {}
            return self._sign_in(verb, f"https://{host}/{parts[0]}", arguments)
        if host == "acme-my.sharepoint.com":
            return self.file_at(parts[-1], token)
        if token != ("for graph.microsoft.com" if host == "graph.microsoft.com" else "for api.botframework.com"):
            return 401, {}
        if parts[1] == "attachments":
            return self.file_at(parts[2], token)
        if host == "graph.microsoft.com" and "messages" in parts:
            return self._messages(token, *parts[4:]) if self.consent and self.reads_messages else (403, {})
        if host == "graph.microsoft.com":
            room = self.rooms[parts[2].removeprefix("group-")]
            facts = (
                {"membershipType": "shared" if room.kind == "shared" else "standard"}
                if parts[3:]
                else {"visibility": room.kind}
            )
            return (200, facts) if self.consent else (403, {})
        kind = "team" if parts[1] == "teams" else parts[3] if parts[3:] else "create"
        kind = "channels" if kind == "team" and parts[3:] == ["conversations"] else kind
        kind = self.SIGN if arguments.get("type") == "typing" else kind
        if status := self.failure_of(kind):
            return status, self.refusal
        limit, windows = LIMITS[kind]
        within = self._place_of(parts[2]) if parts[2:] else str(arguments.get("members"))
        if (wait := self.limits.wait_for(limit, within, windows)) is not None:
            return 429, {"error": {"code": "Throttled"}}, {"Retry-After": str(wait)}
        return getattr(self, f"_{kind.lower()}")(*parts[2:3], *parts[4:], **arguments)

    def _messages(self, token, channel, _, root, *rest):
        if "hostedContents" in rest:
            return self.file_at(rest[-2], token)
        first, *replies = [each for each in self.said if each["conversation"]["id"] == f"{channel};messageid={root}"]
        return 200, {"value": list(map(_as_in_graph, reversed(replies)))} if rest else _as_in_graph(first)

    def _team(self, team):
        place = self._place_of(team)
        return 200, {"name": f"{place}-team", "aadGroupId": f"group-{place}", "memberCount": len(self._roster(place))}

    def _channels(self, team):
        place = self._place_of(team)
        name = None if place in self.general else f"{place}-name"
        return 200, {"conversations": [{"id": f"19:{place}@thread.tacv2", "name": name}]}

    def _sign_in(self, verb, authority, form):
        if verb == "GET":
            endpoints = {"authorization_endpoint": f"{authority}/authorize", "token_endpoint": f"{authority}/token"}
            return 200, endpoints | {"issuer": f"{authority}/v2.0"}
        if (form["client_id"], form["client_secret"]) != (APP_ID, PASSWORD) or not authority.endswith(TENANT):
            return 401, {"error": "invalid_client"}
        return 200, {"access_token": f"for {form['scope'].split('/')[2]}", "expires_in": 3600, "token_type": "Bearer"}

    def _place_of(self, conversation):
        name = re.sub(r"^(a|19):(team-)?|@(thread|unq).*", "", conversation)
        return self.ids.get(name, name)

    def _member(self, name):
        person = self.people[name]
        facts = {"id": self.id_of(name), "objectId": f"object-{name}", "email": person["email"], "userRole": "user"}
        facts |= {
            "userPrincipalName": person["email"],
            "tenantId": "other" if person["standing"] == "outsider" else TENANT,
        }
        if person["standing"] == "guest":
            facts |= {"userRole": "guest", "userPrincipalName": f"{name}#EXT#@acme.onmicrosoft.example"}
        return facts | person["fields"]

    def _members(self, conversation, id):
        place = self._place_of(conversation)
        present = self.rooms[place].members if place in self.rooms else [place]
        names = [name for name in (id.removeprefix("29:"), *self.ids) if name in present and self.id_of(name) == id]
        return (200, self._member(names[0])) if names else (404, {})

    def _roster(self, place):
        """A shared channel's outsiders are not on its team's roster."""
        room = self.rooms[place]
        if room.kind == "shared":
            return [name for name in room.members if self.people[name]["standing"] != "outsider"]
        return room.members

    def _pagedmembers(self, conversation, pageSize, continuationToken="0"):
        assert 50 <= int(pageSize) <= 500
        names, start = self._roster(self._place_of(conversation)), int(continuationToken)
        end = start + min(int(pageSize), self.page)
        following = str(end) if end < len(names) else None
        return 200, {"members": list(map(self._member, names[start:end])), "continuationToken": following}

    def _create(self, isGroup, tenantId, bot, channelData, members=None, activity=None):
        if activity:
            channel = channelData["channel"]["id"]
            if not isGroup or members or self._place_of(channel) not in self.rooms:
                return 400, {"error": {"code": "BadSyntax"}}
            status, posted = self._activities(channel, **activity)
            return status, {"id": f"{channel};messageid={posted.get('id')}", "activityId": posted.get("id")}
        [name] = [name for name in self.people if [{"id": self.id_of(name)}] == members]
        refused = (
            name in self.unreachable or self.people[name]["standing"] == "outsider" or isGroup or tenantId != TENANT
        )
        return (403, {}) if refused else (201, {"id": f"a:{name}"})

    def _typing(self, conversation, /, **activity):
        self.signs.append((self._place_of(conversation), len(self.shown)))
        if "entities" not in activity:
            return 201, {}
        [entity] = activity["entities"]
        assert (entity["streamType"], entity["streamSequence"], bool(activity["text"])) == ("informative", 1, True)
        if not conversation.startswith("a:") or conversation in self.streams.values():
            return 403, {"error": {"code": "ContentStreamNotAllowed"}}
        self.streams[id := str(self.tick())] = conversation
        return 201, {"id": id}

    def _replychains(self, chat, root, /, **activity):
        return self._activities(f"a:{self._place_of(chat)}@thread;messageid={root}", **activity)

    def _activities(self, conversation, /, **activity):
        place, thread = self._place_of(conversation), conversation.partition(";messageid=")[2] or None
        if len(json.dumps(activity, ensure_ascii=False).encode("utf-16")) > 80_000:
            return 413, {}
        entities = [each for each in activity.get("entities", []) if each["type"] != "streaminfo"]
        stream = next((each["streamId"] for each in activity.get("entities", []) if each not in entities), None)
        if stream and not activity.get("text"):
            return 400, {"error": {"code": "BadSyntax"}}
        if stream and self.streams.pop(stream, None) != conversation:
            return 403, {"error": {"code": "ContentStreamNotAllowed"}}
        id = stream or str(self.tick())
        accepted = (202, {}) if stream else (201, {"id": id})
        cited = [claim["appearance"] for entity in entities for claim in entity["citation"]]
        if len(entities) > 1 or len(cited) > 20 or any(len(c["name"]) > 80 or len(c["abstract"]) > 160 for c in cited):
            return 400, {}
        if cards := [each["content"] for each in activity.get("attachments", ())]:
            if "text" in activity and not stream:
                return 400, {"error": "Teams would split this into two posts."}
            text = "\n".join(line for element in cards[0]["body"] for line in _lines_of(element)).replace("\xa0", " ")
            links = [each["url"] for each in _objects(cards[0]) if "url" in each]
            self.shown.append(Shown(place, text, activity, thread, id, links=links))
            return accepted
        page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(activity["text"])
        if set(re.findall(r"<(\w+)", page)) - {"p", "br", "a", "blockquote", "pre", "code"}:
            return 400, {"error": "This fake forbids pictures, mentions and stray markup."}
        text = re.sub(r"\n+", "\n", html.unescape(re.sub(r"<[^>]+>", "", page))).strip().replace("\xa0", " ")
        links = [html.unescape(link) for link in re.findall(r'href="([^"]+)"', page)]
        self.shown.append(Shown(place, text, activity, thread, id, links=links))
        return accepted


def _objects(value):
    if isinstance(value, dict):
        yield value
    for each in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        yield from _objects(each)


def _lines_of(element):
    """What a card's element shows, with lists and tables as a quotation writes them. Only literal text is known."""
    match element["type"]:
        case "RichTextBlock":
            assert all(run["type"] == "TextRun" and run["text"] for run in element["inlines"])
            return ["".join(run["text"] for run in element["inlines"])]
        case "Container" | "Column" | "TableCell":
            return [line for item in element["items"] for line in _lines_of(item)]
        case "ColumnSet":
            [marker], [text] = map(_lines_of, element["columns"])
            depth = (int(element["columns"][0]["width"].removesuffix("px")) - 30) // 20
            return [f"{'  ' * depth}{marker.replace('•', '-')} {text}"]
        case "Table":
            return table_lines([["".join(_lines_of(cell)) for cell in row["cells"]] for row in element["rows"]])
    assert element["type"] in ("ActionSet", "Input.Text", "Input.Toggle", "Input.ChoiceSet")
    return []


def _as_in_graph(activity):
    text = html.escape(activity["text"]).replace("&lt;at&gt;Refdesk&lt;/at&gt;", '<at id="0">Refdesk</at>')
    for each in activity.get("attachments", ()):
        text += (
            f'<img src="https://graph.microsoft.com/v1.0/hostedContents/{each["contentUrl"].split("/")[-3]}/$value">'
        )
    return {
        "id": activity["id"],
        "from": {"user": {"id": activity["from"]["aadObjectId"]}},
        "body": {"contentType": "html", "content": f"<p>{text}</p>"},
        "mentions": [{"id": 0, "mentioned": {"application": {"id": APP_ID}}}],
    }
