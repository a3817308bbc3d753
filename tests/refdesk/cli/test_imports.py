import subprocess
import sys


def test_asking_imports_no_code_for_reading_sources():
    listing = "import sys, refdesk.cli.app, refdesk.commands.questions; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", listing], text=True).split())
    assert ("core.answer" in loaded, loaded & {"ingest", "celery", "lxml", "scipy", "torch", "fastapi", "mcp"}) == (
        True,
        set(),
    )
