"""Storing the user's choice of model, and its key."""

from collections.abc import Mapping
from pathlib import Path

from dotenv import set_key

from deerflow_nb.config.paths import config_home


def save_variables(values: Mapping[str, str]) -> Path:
    folder = config_home()
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    ignored = folder / ".gitignore"  # config folders are often kept in git
    if ".env" not in (ignored.read_text().split() if ignored.is_file() else ()):
        with ignored.open("a") as file:
            file.write("\n.env\n")
    path = folder / ".env"
    path.touch(mode=0o600)
    path.chmod(0o600)
    for name, value in values.items():
        set_key(path, name, value)
    return path
