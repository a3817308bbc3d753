"""Connecting the bot to the chat platforms whose secrets are set."""

import logging
from contextlib import closing
from functools import partial

from bot.admin.alerts import run_maintenance
from bot.http import listen, with_health_check
from bot.inbox import Inbox
from bot.platform import Platform
from bot.refresh import refreshing
from bot.slack import listeners, transport
from bot.slack.api import SlackApi
from bot.slack.workspace import Workspace
from bot.teams.microsoft import Microsoft, Registration
from bot.teams.tenant import Tenant
from bot.verified.flow import queue_messages
from core.db.database import Database
from core.errors import UsageError
from core.search.warm_up import load_index
from core.settings.sources import LOOPBACK
from ingest.extract.sandbox.attachments import read_attachment
from refdesk.runtime.installation import Installation
from refdesk.runtime.process import Process
from refdesk.runtime.wiring import chat_service, load_models

_SLACK = ("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN", "SLACK_SIGNING_SECRET")
_TEAMS = ("TEAMS_APP_ID", "TEAMS_APP_PASSWORD", "TEAMS_TENANT_ID")
NO_PLATFORM = "Neither SLACK_BOT_TOKEN nor TEAMS_APP_ID is set"
_MAINTENANCE_SECONDS = 5
_REVIEW_SECONDS = 20
log = logging.getLogger(__name__)


def has_platform(installation: Installation, host: str | None = None) -> bool:
    """Tell whether Slack or Teams is set up, and raise an error if either is set up only in part."""
    return any([slack_secrets(installation), teams_registration(installation, host)])


def serve(process: Process, host: str | None = None) -> None:
    """Start answering on each platform that is set up. `host` takes the place of the settings' hosts."""
    installation, stack = process.installation, process.stack
    settings = installation.settings()
    # Credentials are tried first, since loading the models takes a while.
    if secrets := slack_secrets(installation):
        api = slack_api(installation, secrets[0])
    if registration := teams_registration(installation, host):
        microsoft = stack.enter_context(closing(Microsoft(registration)))
        if registration.app_id:
            microsoft.token()
    load_models(settings)
    load_index(process.database, settings)
    if secrets:
        _, app_token, signing_secret = secrets
        database = _own_database(process)
        workspace = Workspace(api, database, installation.settings)
        inbox = _open_inbox(process, database, workspace)
        app = listeners.create_app(workspace, inbox, installation.settings, signing_secret)
        receiving = transport.receiving(app, app_token, host or settings.slack.host, settings.slack.port)
        process.health.ready["slack"] = stack.enter_context(receiving)
    if registration:
        from bot.teams.gateway import PATH, Gateway

        database = _own_database(process)
        tenant = Tenant(microsoft, database)
        inbox = _open_inbox(process, database, tenant)
        gateway = Gateway(microsoft, inbox.record_or_apologize, tenant.rosters.note_change)
        listen(with_health_check(gateway), host or settings.teams.host, settings.teams.port, table="teams", path=PATH)
        if not registration.app_id:
            log.warning("Teams runs as a local trial: any program on this machine can ask as anyone.")


def _own_database(process: Process) -> Database:
    """Return a pool for one platform, whose connections see titles and text only in a scope."""
    return process.stack.enter_context(closing(process.database.without_text()))


def _open_inbox(process: Process, database: Database, platform: Platform) -> Inbox:
    """Start handling a platform's messages, add the inbox's health check and maintenance, and return it."""
    settings = process.installation.settings
    inbox = Inbox(database, settings, platform, partial(chat_service, database, process.database), read_attachment)
    process.stack.enter_context(inbox.handling())
    process.stack.enter_context(refreshing(platform.refresh))
    process.health.alive[f"{platform.name}_inbox"] = inbox.is_moving
    process.every(_MAINTENANCE_SECONDS, lambda: run_maintenance(database, settings(), platform.name))
    process.every(_REVIEW_SECONDS, lambda: queue_messages(database, settings(), platform.name))
    return inbox


def slack_api(installation: Installation, token: str) -> SlackApi:
    """Sign in to Slack with this bot token."""
    return SlackApi(token, installation.environment.get("SLACK_API_URL", "https://slack.com/api/"))


def slack_secrets(installation: Installation) -> tuple[str, str | None, str | None] | None:
    """Return Slack's bot token, app token and signing secret, or None if none is set. Too few raise an error."""
    token, app_token, secret = map(installation.environment.get, _SLACK)
    if not (token or app_token or secret):
        return None
    if not token or not (app_token or secret):
        raise UsageError(
            "Slack needs SLACK_BOT_TOKEN, and SLACK_APP_TOKEN (Socket Mode) or SLACK_SIGNING_SECRET (HTTP)."
        )
    return token, app_token, secret


def teams_registration(installation: Installation, host: str | None = None) -> Registration | None:
    """Return the bot's registration with Microsoft, or None if Teams is not set up.

    The SDK takes an empty app id to mean that nothing need be checked. So one is allowed only with `teams.trial`, on
    loopback, and any other incomplete set-up raises an error.
    """
    app_id, password, tenant = (installation.environment.get(name, "").strip() for name in _TEAMS)
    teams = installation.settings().teams
    if teams.trial and (app_id or password):
        raise UsageError("teams.trial is on, but Teams' credentials are set. Turn the trial off.")
    if teams.trial and (host or teams.host) not in LOOPBACK:
        raise UsageError("teams.trial checks nobody's identity, so teams.host must be 127.0.0.1, as must --host.")
    if teams.trial:
        return Registration(tenant=tenant)
    if not (app_id or password or tenant or teams.model_fields_set):
        return None
    if missing := [name for name, value in zip(_TEAMS, (app_id, password, tenant), strict=True) if not value]:
        raise UsageError(
            f"Teams needs {' and '.join(missing)}. For a local trial without them, set teams.trial = true."
        )
    stand_in = installation.environment.get("TEAMS_API_URL", "").rstrip("/")
    return Registration(app_id=app_id, password=password, tenant=tenant, stand_in=stand_in)
