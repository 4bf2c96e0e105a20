"""Small files under DEERFLOW_HOME, named by the settings they belong to and readable by their owner only."""

import hashlib
import json
from pathlib import Path

import msgspec

from deerflow_nb.config.files import replace_privately
from deerflow_nb.config.paths import data_home


def path_for(kind: str, settings: object) -> Path:
    """`kind` carries the format's version."""
    digest = hashlib.sha256(json.dumps(msgspec.to_builtins(settings), sort_keys=True).encode()).hexdigest()
    return data_home() / "mcp" / f"{kind}-{digest[:32]}"


def make_folder(path: Path) -> None:
    path.parent.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    path.parent.mkdir(mode=0o700, exist_ok=True)


def write_private(path: Path, content: bytes) -> None:
    make_folder(path)
    replace_privately(path, content)
