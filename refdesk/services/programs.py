"""Installing the servers from conda-forge, once for each user."""

import asyncio
import logging
import os
from pathlib import Path

import platformdirs
from filelock import FileLock

from core.errors import RefdeskError, first_line

POSTGRES_MAJOR = "18"
log = logging.getLogger(__name__)


def programs(major: str = POSTGRES_MAJOR) -> Path:
    """The folder that holds `postgres`, `initdb` and `redis-server`."""
    # For root, PostgreSQL runs as another account, which cannot enter root's home.
    cache = Path("/var/cache/refdesk") if os.geteuid() == 0 else platformdirs.user_cache_path("refdesk")
    prefix = cache / f"servers-{major}"
    if not (prefix / "installed").exists():
        mask = os.umask(0o022)
        try:
            cache.mkdir(parents=True, exist_ok=True)
            with FileLock(cache / "install.lock"):
                if not (prefix / "installed").exists():
                    _install(prefix, cache / "packages", major)
                    (prefix / "installed").touch()
        finally:
            os.umask(mask)
    return prefix / "bin"


def _install(prefix: Path, downloads: Path, major: str) -> None:
    import rattler

    async def install() -> None:
        records = await rattler.solve(
            ["conda-forge"],
            [f"postgresql={major}", "pgvector>=0.8", "redis-server"],
            gateway=rattler.Gateway(cache_dir=downloads),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=downloads, show_progress=os.isatty(2))

    log.info("Installing PostgreSQL, pgvector and Redis into %s. This happens once.", prefix)
    try:
        asyncio.run(install())
    except Exception as error:  # rattler's errors share no base class
        raise RefdeskError(
            f"PostgreSQL and Redis cannot be installed from conda-forge: {first_line(error).rstrip('.')}. "
            "Check the network, or name your own servers in REFDESK_DATABASE_URL and REFDESK_REDIS_URL."
        ) from None
