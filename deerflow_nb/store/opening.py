"""The store that a folder's settings choose."""

import functools
import getpass
import os
import time
from pathlib import Path

from msgspec.structs import replace

from deerflow_nb.config.database import DatabaseConfig, is_url
from deerflow_nb.config.load import FILE_NAME, Config, load_config
from deerflow_nb.config.paths import config_home, data_home
from deerflow_nb.config.trust import variable_in
from deerflow_nb.errors import ConfigError
from deerflow_nb.store.home import Store, open_store


def store_of(config: Config) -> Store:
    database = config.settings.database
    for line in config.unapproved.lines if config.unapproved else ():
        # A variable may stand for the URL. Going on with another store would put the data in the wrong place.
        may_name_it = line.startswith(".env ") and not line.startswith((".env OPENAI_", ".env DEERFLOW_"))
        if line.startswith("database") or (may_name_it and database.url):
            config.require_approval()
    if database == DatabaseConfig():
        return open_store(data_home())
    for name in ("url", "password", "owner"):
        if variable := variable_in(getattr(database, name)):
            raise ConfigError(f"database.{name} needs {variable}. Set it, in the environment or in .env.")
    if not is_url(database.url or ""):
        raise ConfigError(
            "database.url must look like postgresql://role@host:5432/name. "
            "Put a password that has @, /, ? or spaces in database.password."
        )
    owner = database.owner or os.environ.get("JUPYTERHUB_USER") or _login_name()
    return open_store(data_home(), replace(database, owner=owner))


def _login_name() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):
        raise ConfigError("This account has no name. Set database.owner to say whose data it is.") from None


def store_for(folder: Path, config_path: Path | None = None) -> Store:
    """Quick: the settings are read again only when a file or a variable has changed, or a second has passed."""
    variables = tuple(os.environ.items())
    stamps = tuple(map(_stamp, _watched(folder, config_path, variables)))
    return _chosen(folder, config_path, (variables, stamps, int(time.monotonic())))


@functools.lru_cache(maxsize=64)
def _chosen(folder: Path, config_path: Path | None, circumstances: object) -> Store:
    return store_of(load_config(folder, config_path))


@functools.lru_cache(maxsize=64)
def _watched(folder: Path, config_path: Path | None, variables: object) -> list[Path]:
    named = config_path or os.environ.get("DEERFLOW_CONFIG")
    own = Path(named).expanduser() if named else config_home() / FILE_NAME
    nearby = [place / FILE_NAME for place in (folder, *folder.parents)]
    return [own, own.with_name(".env"), folder / ".env", data_home() / "trust", *nearby]


def _stamp(path: Path) -> tuple[int, int] | None:
    try:
        stat = path.stat()
    except OSError:
        return None
    return stat.st_mtime_ns, stat.st_size
