"""Clicks, submitted forms and the message shortcut, translated for the inbox."""

from typing import Any

from bot.platform import CLICKS, Kind, Message
from bot.slack.blocks import VOTE
from bot.slack.markup import files_in, plain


def click_in(body: dict[str, Any], action: dict[str, Any]) -> Message | None:
    """Return the message for a click, or None if it is on no button of the bot's."""
    # The first release's buttons have only a kind as their action.
    kind, value = action["action_id"].partition(":")[0], action.get("value", "")
    if kind == VOTE:
        kind, _, value = value.partition(":")
    if kind not in CLICKS:
        return None
    container, user = body.get("container") or {}, body["user"]["id"]
    channel = container.get("channel_id") or ""
    thread = container.get("thread_ts") or (body.get("message") or {}).get("thread_ts")
    is_direct = (body.get("channel") or {}).get("name") == "directmessage"
    place = {"channel": channel, "thread": thread, "trigger": body.get("trigger_id"), "direct": is_direct and "yes"}
    return Message(
        key=f"{user}:{action['action_ts']}",
        kind=Kind(kind),
        sender=user,
        place={name: each for name, each in place.items() if each},
        conversation=f"{channel}:{thread}" if thread else channel,
        text=value,
        fields=_fields(body.get("view") or body),
    )


def submission_in(body: dict[str, Any]) -> Message | None:
    """Return the message for a modal's submission, or None if it is no form of the bot's."""
    view = body["view"]
    if view.get("callback_id") not in CLICKS:
        return None
    kind, sender, value = Kind(view["callback_id"]), body["user"]["id"], view.get("private_metadata", "")
    return Message(key=view["id"], kind=kind, sender=sender, place={}, text=value, fields=_fields(view))


def shortcut_in(body: dict[str, Any], bot: str) -> Message:
    """Return the message that someone picked, as their own question."""
    picked = body["message"]
    place = {"channel": body["channel"]["id"], "ts": picked["ts"], "thread": picked.get("thread_ts", picked["ts"])}
    return Message(
        key=body["trigger_id"],
        kind=Kind.SHORTCUT,
        sender=body["user"]["id"],
        place=place,
        text=plain(picked.get("text") or "", bot),
        files=files_in(picked),
    )


def _fields(surface: dict[str, Any]) -> dict[str, str]:
    """Return what is typed into the fields of a view or a message."""
    blocks = (surface.get("state") or {}).get("values") or {}
    return {name: _value_of(element) for block in blocks.values() for name, element in block.items()}


def _value_of(element: dict[str, Any]) -> str:
    """Return the text in a box, or the value of the option that is chosen or ticked."""
    [chosen, *_] = element.get("selected_options") or [element.get("selected_option") or element]
    return chosen.get("value") or ""
