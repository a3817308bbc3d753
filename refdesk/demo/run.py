"""`refdesk demo`: syncing and questioning a fictional company, with servers of its own."""

import os
import shutil
from pathlib import Path

import platformdirs
from rich.text import Text

from core.access.audience import Account, Audience, Place
from core.audit.log import ASK
from core.db.database import Database
from core.settings.schema import Settings
from refdesk.cli.loading import load_models
from refdesk.cli.terminal import is_interactive, say, show_reply
from refdesk.commands.questions import chat, reply_to, request_of
from refdesk.commands.sync import sync
from refdesk.demo.experts import forget_verified_answers, show_experts
from refdesk.runtime.installation import Installation

_QUESTION = "How big is the budget for raises in 2027?"
_HOW_TO = "hi all, how do i order a new laptpo"
_PRIYA, _MAYA, _SAM = "priya@larkspur.example", "maya@larkspur.example", "sam@partner.example"
_ASKERS = (
    ("Priya, head of People, in a direct message", Audience(Account(_PRIYA))),
    ("Maya, an engineer, in a direct message", Audience(Account(_MAYA))),
    ("Sam, an outside contractor, in a direct message", Audience(Account(_SAM))),
    ("Priya again, in a public channel", Audience(Account(_PRIYA), Place.PUBLIC_CHANNEL)),
)


def demo() -> int:
    """Sync the fictional company, show its answers, let a person at a terminal ask, and return the exit code."""
    # A sync hides every source that its settings lack, so the demo must never meet a real database.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("REFDESK_")}
    home = platformdirs.user_cache_path("refdesk") / "demo"
    company = _fresh_copy(home.with_name("demo-company"))
    installation = Installation(company / "refdesk.toml", environment | {"REFDESK_HOME": str(home)})
    say("Syncing Larkspur Cycles, a fictional company with exports from Confluence, SharePoint and Drive.", "bold")
    try:
        if code := sync(installation, [], full=False, allow_shrink=True, allow_older=True, as_json=False):
            return code
        load_models(settings := installation.settings())
        with installation.database() as database:
            forget_verified_answers(database)
            _show_answers(database, settings)
            show_experts(database, settings, company)
        if is_interactive():
            people = f"{_MAYA}, {_PRIYA} or {_SAM}"
            say(f"\nYour turn. Try time off, the VPN, warranties or the party, as {people}.", "bold")
            chat(installation, _MAYA)
    finally:
        installation.stop_services()
    return 0


def _fresh_copy(folder: Path) -> Path:
    """Copy the company's files to this folder, where the demo may edit them, and return it."""
    shutil.rmtree(folder, ignore_errors=True)
    shutil.copytree(Path(__file__).with_name("company"), folder)
    # The installed files may be read-only.
    for path in (folder, *folder.rglob("*")):
        path.chmod(path.stat().st_mode | 0o200)
    return folder


def _show_answers(database: Database, settings: Settings) -> None:
    """Ask one question as four different audiences, then one about a procedure, and print each reply."""
    say(Text.assemble("\nOne question, asked four times: ", (_QUESTION, "bold")))
    for who, audience in _ASKERS:
        say(f"\n{who}", "bold cyan")
        assert audience.asker
        show_reply(reply_to(database, settings, audience, request_of(ASK, audience.asker, _QUESTION)), indent=2)
    say(Text.assemble(("\nMaya asks for a procedure, in a hurry: ", "bold cyan"), (_HOW_TO, "bold")))
    maya = Account(_MAYA)
    show_reply(reply_to(database, settings, Audience(maya), request_of(ASK, maya, _HOW_TO)), indent=2)
